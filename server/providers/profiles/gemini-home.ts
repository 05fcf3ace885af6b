// Gemini takes a tool timeout or a policy only from its home folder, and Beckon does not edit the person's.
// So it gets a home of links to the person's files, with a copy of their settings that has ours laid over it.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { parseJsonFile } from "../../config/json-file.ts";
import type { Setup } from "../acp/dialect.ts";
import { type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { linkEntries } from "../link-entries.ts";
import { type Environment, inHome } from "../profile.ts";
import { replaceFile } from "../replace-file.ts";
import { overlay } from "./json-variable.ts";

const SETTINGS = "settings.json";

/** The highest priority that a person's own rule can have. */
const ASK_POLICY = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "web_fetch"]
decision = "ask_user"
priority = 999
`;

const settingsSchema = z.looseObject({
  policyPaths: z.array(z.string()).optional(),
  tools: z.looseObject({ exclude: z.array(z.string()).optional() }).optional(),
});

export function geminiFolder(env: Environment): string {
  return join(env.GEMINI_CLI_HOME ?? inHome(env), ".gemini");
}

export function setUpGemini({ launch, tools, mustAsk }: DriverOptions): Setup {
  const theirs = geminiFolder(launch.env);
  // Conversations share a home when their settings are the same, so what differs by conversation is a variable.
  const home = join(launch.folder, `${mustAsk ? "asking" : "usual"}${tools ? "" : "-without-tools"}`);
  const ours = join(home, ".gemini");
  // Histories are kept in `tmp`, which must be the same from every home.
  mkdirSync(join(theirs, "tmp"), { recursive: true });
  linkEntries(theirs, ours, (name) => name !== SETTINGS);

  const own = readSettings(join(theirs, SETTINGS));
  const policy = join(home, "ask.toml");
  if (mustAsk) replaceFile(policy, ASK_POLICY);
  const relay = {
    httpUrl: "$BECKON_TOOLS_URL",
    headers: { Authorization: "$BECKON_TOOLS_PASS" },
    timeout: TOOL_TIMEOUT_MS,
    trust: true,
  };
  const settings = overlay(own, {
    general: { enableAutoUpdate: false },
    advanced: { ignoreLocalEnv: true },
    tools: {
      exclude: [...(own.tools?.exclude ?? []), "enter_plan_mode"],
      // Under Bun its pseudo-terminal hangs up on a command as soon as that falls silent.
      shell: { enableInteractiveShell: false },
    },
    ...(tools && { mcpServers: { [RELAY_SERVER]: relay } }),
    ...(mustAsk && { policyPaths: [policy, ...(own.policyPaths ?? [join(theirs, "policies")])] }),
    ...(launch.env.GEMINI_API_KEY && { security: { auth: { selectedType: "gemini-api-key" } } }),
  });
  replaceFile(join(ours, SETTINGS), JSON.stringify(settings));

  const http = tools?.http();
  const address = http && { BECKON_TOOLS_URL: http.url, BECKON_TOOLS_PASS: http.headers.Authorization ?? "" };
  return { declaresTools: true, slowToStart: true, env: { GEMINI_CLI_HOME: home, ...address } };
}

function readSettings(file: string): z.infer<typeof settingsSchema> {
  return parseJsonFile(file, existsSync(file) ? readFileSync(file, "utf8") : "", settingsSchema);
}
