import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import * as z from "zod";
import { Refusal } from "../../shared/http/errors.ts";
import { limits } from "../../shared/http/limits.ts";
import { isRecord } from "../../shared/is-record.ts";
import { openConfig } from "../platform/config/config-file.ts";
import { type Home, openHome } from "../platform/config/home.ts";
import { withKey } from "../platform/config/json-edit.ts";
import { parseSettingsFile } from "../platform/config/json-file.ts";
import { PACKAGE_ROOT } from "../platform/config/version.ts";
import { editSettingsText } from "../platform/files/text-file.ts";
import { clients, type Setting, type StdioServer } from "./connect/clients.ts";
import { hasTomlHeader, parseToml, withTomlKey } from "./connect/toml.ts";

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
    mkdirSync(dirname(path), { recursive: true });
    const mode = statSync(path, { throwIfNoEntry: false })?.mode;
    editSettingsText(path, (text) => withSettings(path, text, settings), mode);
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
  const isToml = path.endsWith(".toml");
  const document = isToml ? parseToml(path, text) : parseSettingsFile(path, text, z.looseObject({}));
  let edited = text;
  for (const { keys, value: ours, unlessSet, isShared } of settings) {
    const present = valueAt(document, keys);
    if (isShared && isRecord(ours) && isRecord(present) && (!isToml || hasTomlHeader(text, keys))) {
      const each = Object.entries(ours).map(([key, value]) => ({ keys: [...keys, key], value }));
      edited = withSettings(path, edited, each);
      continue;
    }
    const value = isShared ? joined(present, ours) : ours;
    if (Bun.deepEquals(present, value) || (unlessSet && present !== undefined)) continue;
    const entry = keys.slice(0, -1);
    if (["url", "httpUrl"].some((key) => valueAt(document, [...entry, key]))) {
      const remedy = "Remove or rename it, and run this again.";
      throw new Refusal("conflict", `${path} has a "${entry.join(".")}" of your own, with a URL. ${remedy}`);
    }
    edited = (isToml ? withTomlKey : withKey)(path, edited, keys, value);
  }
  return edited;
}

function joined(theirs: unknown, ours: unknown): unknown {
  if (Array.isArray(theirs) && Array.isArray(ours)) return [...new Set([...theirs, ...ours])];
  return isRecord(theirs) && isRecord(ours) ? { ...theirs, ...ours } : ours;
}

function valueAt(document: unknown, keys: string[]): unknown {
  return keys.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], document);
}
