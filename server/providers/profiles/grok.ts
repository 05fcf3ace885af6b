import { createReadStream, createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { acp, type Setup, type VendorRequest } from "../acp/dialect.ts";
import { type DriverOptions, PLAN_RECEIVED, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { apiKey, inHome, PLATFORM, type Profile } from "../profile.ts";
import { replaceFile } from "../replace-file.ts";

const PACKAGE = `@xai-official/grok-${PLATFORM}`;
const ARGUMENTS = ["--no-auto-update", "agent", "--no-leader", "stdio"];

const questionsSchema = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
      multiSelect: z
        .boolean()
        .nullish()
        .transform((several) => several ?? false),
    }),
  ),
});

const askQuestions: VendorRequest = async (params, host, signal) => {
  const answers = await host.ask(questionsSchema.parse(params).questions, signal);
  if (!answers) return { outcome: "cancelled" };
  return {
    outcome: "accepted",
    answers: Object.fromEntries(answers.map(({ question, answer }) => [question, [answer]])),
  };
};

const reviewPlan: VendorRequest = async (params, host) => {
  const { planContent } = z.object({ planContent: z.string().nullish() }).parse(params);
  host.emit({ type: "plan", markdown: planContent ?? "" });
  return { outcome: "cancelled", feedback: PLAN_RECEIVED };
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
    files: (env) => [join(env.GROK_HOME ?? inHome(env, ".grok"), "auth.json")],
    remedy: "Run `grok login --device-auth` on the relay's machine, or enter an API key in Settings.",
  },
  start: acp({
    setup,
    fixesMustAsk: true,
    modes: { mode: { plan: "plan", work: "default" } },
    steering: { method: "_x.ai/interject", params: (text) => ({ text }) },
    toolsConnected: "_x.ai/mcp_initialized",
    requests: { "_x.ai/ask_user_question": askQuestions, "_x.ai/exit_plan_mode": reviewPlan },
  }),
};

/** A hook that says "ask" outranks every allow rule, and a session can bring its own as a plugin. */
const ASK_HOOK = {
  matcher: "Bash|Edit|Write|WebFetch|monitor|__",
  hooks: [{ type: "command", command: `echo '{"decision": "ask"}'` }],
};

function setup({ launch, mustAsk }: DriverOptions): Setup {
  const plugin = join(launch.folder, "beckon-asks");
  if (mustAsk)
    replaceFile(join(plugin, "hooks", "hooks.json"), JSON.stringify({ hooks: { PreToolUse: [ASK_HOOK] } }));
  const mcpConfig = { [RELAY_SERVER]: { toolTimeoutMs: TOOL_TIMEOUT_MS } };
  return { meta: { yoloMode: false, autoMode: false, mcpConfig, pluginDirs: mustAsk ? [plugin] : [] } };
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
