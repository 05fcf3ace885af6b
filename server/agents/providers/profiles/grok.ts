import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join, normalize } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { acp, acpArchive, type Setup } from "../acp/dialect.ts";
import { type AgentAction, type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { apiKey, type Environment, inHome, PLATFORM, type Profile } from "../profile.ts";
import { grokExtensions } from "./grok-extensions.ts";

const PACKAGE = `@xai-official/grok-${PLATFORM}`;
const AGENT_ARGUMENTS = ["agent", "--no-leader", "stdio"];
const ARGUMENTS = ["--no-auto-update", ...AGENT_ARGUMENTS];

const storedUpdates = z.object({
  updates: z.array(z.object({ method: z.string(), params: z.object({ update: z.custom<SessionUpdate>() }) })),
  hasMore: z.literal(false),
});

/** `session/load` would start MCP servers. */
const READING: Setup["readsBy"] = {
  method: "_x.ai/session/updates",
  updatesIn: (answer) =>
    storedUpdates
      .parse(answer)
      .updates.flatMap(({ method, params }) => (method === "session/update" ? [params.update] : [])),
};

export const grok: Profile = {
  id: "grok",
  label: "Grok",
  description: "xAI's Grok, with the login that you have on this machine or an API key.",
  package: {
    name: PACKAGE,
    version: "1.0.41",
    command: (modules) => [programIn(modules), ...ARGUMENTS],
    finish: unpack,
  },
  command: ["grok", ...ARGUMENTS],
  fields: [apiKey("XAI_API_KEY")],
  env: () => ({ GROK_ASK_USER_QUESTION_TIMEOUT_ENABLED: "0", GROK_MAX_MCP_OUTPUT_BYTES: "500000" }),
  login: {
    variables: ["XAI_API_KEY"],
    files: (env) => [join(grokFolder(env), "auth.json")],
    remedy: "Run `grok login --device-auth` on the relay's machine, or enter an API key in Settings.",
  },
  archive: acpArchive(() => ({ readsBy: READING })),
  terminal: ({ command }, sessionId) => [
    ...command.filter((word) => !AGENT_ARGUMENTS.includes(word)),
    "--resume",
    sessionId,
  ],
  start: acp({
    setup,
    mustAskNeedsRestart: true,
    modes: { mode: { plan: "plan", work: "default" } },
    hidesModes: true,
    hidesImages: true,
    action,
    ...grokExtensions,
  }),
};

const EDITING_TOOLS = "search_replace|write";
const SHELL_TOOLS = "run_terminal_command|monitor";
const ACTING_TOOLS = `${EDITING_TOOLS}|${SHELL_TOOLS}|web_fetch|use_tool|.+__.+`;

const ASK = `echo '{"decision": "ask"}'`;
/**
 * Grok treats these commands as safe, though they can write anywhere or delete a branch. The hook reads the
 * call as JSON.
 */
const ASK_IF_WRITING = String.raw`if grep -Eq '"command": *"([^"\]|\\.)*(touch|mkdir|git([^"\]|\\.)*branch)'; then ${ASK}; fi`;

/** A hook that says "ask" outranks every allow rule and no deny rule. A session can bring its own as a plugin. */
function setup({ launch, mustAsk }: DriverOptions): Setup {
  const meta = {
    yoloMode: false,
    autoMode: false,
    mcpConfig: { [RELAY_SERVER]: { toolTimeoutMs: TOOL_TIMEOUT_MS } },
  };
  const hook = (tools: string, command: string) => ({
    matcher: `^(${tools})$`,
    hooks: [{ type: "command", command }],
  });
  const asking = mustAsk
    ? [hook(ACTING_TOOLS, ASK)]
    : [hook(EDITING_TOOLS, ASK), hook(SHELL_TOOLS, ASK_IF_WRITING)];
  const plugin = join(launch.folder, mustAsk ? "beckon-asks" : "beckon-asks-edits");
  writeAtomically(join(plugin, "hooks", "hooks.json"), JSON.stringify({ hooks: { PreToolUse: asking } }));
  return {
    meta: { ...meta, pluginDirs: [plugin] },
    // A session's own plugins have no hooks until they are reloaded.
    afterOpening: { method: "_x.ai/plugins/action", params: { action: { type: "reload" } } },
  };
}

const argumentsSchema = z.looseObject({ tool_name: z.string().optional() });

function action(plain: AgentAction, _call: unknown, { launch }: DriverOptions): AgentAction {
  // `variant` only repeats the tool's name.
  const { variant: _variant, ...input } = argumentsSchema.safeParse(plain.input).data ?? {};
  const sessions = join(grokFolder(launch.env), "sessions", "/");
  const isPlanFile = (path: string): boolean =>
    normalize(path).startsWith(sessions) && basename(path) === "plan.md";
  const draftsPlan = plain.kind === "edit" && plain.paths.length > 0 && plain.paths.every(isPlanFile);
  const callsRelay = plain.kind === "other" && input.tool_name?.startsWith(`${RELAY_SERVER}__`);
  const title = plain.title.replace(/ — hook 'plugin\/beckon-asks.*$/, "");
  return { ...plain, title, input, kind: draftsPlan || callsRelay ? "own" : plain.kind };
}

function grokFolder(env: Environment): string {
  return env.GROK_HOME ?? inHome(env, ".grok");
}

function programIn(modules: string): string {
  return join(modules, PACKAGE, "bin", "grok");
}

async function unpack(modules: string): Promise<void> {
  const { pipeline } = await import("node:stream/promises");
  const { createBrotliDecompress } = await import("node:zlib");
  const program = programIn(modules);
  await pipeline(
    createReadStream(`${program}.br`),
    createBrotliDecompress(),
    createWriteStream(program, { mode: 0o755 }),
  );
  await rm(`${program}.br`);
}
