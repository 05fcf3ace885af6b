import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { Refusal } from "../../shared/errors.ts";
import { limits } from "../../shared/limits.ts";
import { openConfig } from "../config/config-file.ts";
import { type Home, openHome } from "../config/home.ts";
import { withKey } from "../config/json-file.ts";
import { readText, writePrivately } from "../config/text-file.ts";
import { PACKAGE_ROOT } from "../config/version.ts";
import { clients, type Setting, type StdioServer } from "./connect/clients.ts";
import { withTable } from "./connect/toml.ts";

/** A timer holds at most 2³¹ milliseconds, and fires at once when given more. */
const LONGEST_TIMEOUT_SECONDS = 24 * 24 * 3600;

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { write: { type: "boolean" } },
  });
  const [name = ""] = positionals;
  const client = Object.hasOwn(clients, name) ? clients[name] : undefined;
  if (!client)
    throw new Refusal("invalid_input", `Name the agent to connect: ${Object.keys(clients).join(", ")}.`);

  const path = client.file(process.env);
  const settings = client.settings(stdioServer(openHome()));
  if (values.write) {
    const edited = withSettings(path, readText(path), settings);
    mkdirSync(dirname(path), { recursive: true });
    writePrivately(path, edited);
    console.log(`Wrote ${path}. Start ${name} again, and it can ask you on your phone.`);
  } else {
    console.error(`Add this to ${path}, or run \`beckon connect ${name} --write\`:\n`);
    console.log(withSettings(path, "", settings).trimEnd());
  }
  if (client.note) console.error(`\n${client.note}`);
}

function stdioServer(home: Home): StdioServer {
  const { cardTimeoutSeconds } = openConfig(home.config).current();
  const longestCall = Math.ceil(cardTimeoutSeconds * limits.questionsPerCall + 3600);
  return {
    command: process.execPath,
    args: ["--no-env-file", "--config=/dev/null", join(PACKAGE_ROOT, "server", "cli", "main.ts"), "mcp"],
    env: { BECKON_HOME: home.root },
    timeoutMs: Math.min(longestCall, LONGEST_TIMEOUT_SECONDS) * 1000,
  };
}

function withSettings(path: string, text: string, settings: Setting[]): string {
  let edited = text;
  for (const setting of settings) {
    edited = path.endsWith(".toml")
      ? withTable(path, edited, setting)
      : withKey(path, edited, setting.keys, setting.value);
  }
  return edited;
}
