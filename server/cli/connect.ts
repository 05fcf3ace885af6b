import { lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import * as z from "zod";
import { Refusal } from "../../shared/http/errors.ts";
import { limits } from "../../shared/http/limits.ts";
import { isRecord } from "../../shared/is-record.ts";
import { HOOKED_AGENTS } from "../features/handover/hooks/agents.ts";
import { openConfig } from "../platform/config/config-file.ts";
import { type Home, openHome } from "../platform/config/home.ts";
import { withKey, withoutKey } from "../platform/config/json-edit.ts";
import { parseSettingsFile } from "../platform/config/json-file.ts";
import { PACKAGE_ROOT } from "../platform/config/version.ts";
import { editSettingsText, readSettingsText } from "../platform/files/text-file.ts";
import { clients, LONGEST_TIMEOUT_SECONDS, type Setting, type StdioServer } from "./connect/clients.ts";
import { hooksFile, withHooks, withoutHooks } from "./connect/hooks.ts";
import { hasTomlHeader, parseToml, withoutTomlTable, withTomlKey } from "./connect/toml.ts";

interface FileEdit {
  path: string;
  edit(text: string): string;
}

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { write: { type: "boolean" }, remove: { type: "boolean" } },
  });
  const [name = ""] = positionals;
  const client = Object.hasOwn(clients, name) ? clients[name] : undefined;
  if (!client)
    throw new Refusal("invalid_input", `Name the agent to connect: ${Object.keys(clients).join(", ")}.`);
  if (values.write && values.remove)
    throw new Refusal("invalid_input", "Give --write or --remove, not both.");

  const home = openHome();
  const path = client.file(process.env);
  const settings = client.settings(stdioServer(home));
  const ofServer: FileEdit = {
    path,
    edit: (text) => (values.remove ? withoutSettings : withSettings)(path, text, settings),
  };
  const ofHooks = HOOKED_AGENTS.filter((agent) => agent === name).map((agent): FileEdit => {
    const file = hooksFile(agent);
    return {
      path: file,
      edit: (text) => (values.remove ? withoutHooks(agent, file, text) : withHooks(home, agent, file, text)),
    };
  });

  if (values.remove) {
    const changed = editFiles([ofServer, ...ofHooks]);
    console.log(
      changed ? `Took Beckon out of ${changed}.` : `The settings of ${name} have nothing of Beckon's.`,
    );
    return;
  }
  if (values.write) {
    const changed = editFiles([ofServer, ...ofHooks]);
    const done = `Wrote ${changed}. Start ${name} again, and it can ask you on your phone.`;
    console.log(changed ? done : `${name} is connected already.`);
  } else {
    console.error(`Add this to ${path}, or run \`beckon connect ${name} --write\`:\n`);
    console.log(ofServer.edit("").trimEnd());
    for (const hooks of ofHooks)
      console.error(`\nAnd these hooks to ${hooks.path}:\n\n${hooks.edit("").trimEnd()}`);
  }
  if (client.note) console.error(`\n${client.note}`);
}

/** Changes no file unless it can change them all. Names those that it changed. */
function editFiles(edits: FileEdit[]): string {
  const needed = edits.filter(({ path, edit }) => {
    const text = readSettingsText(path);
    return edit(text) !== text;
  });
  for (const { path, edit } of needed) {
    mkdirSync(dirname(path), { recursive: true });
    editSettingsText(path, edit, statSync(path, { throwIfNoEntry: false })?.mode);
    if (/^\s*(\{\})?\s*$/.test(readSettingsText(path)) && !lstatSync(path).isSymbolicLink()) rmSync(path);
  }
  return [...new Set(needed.map(({ path }) => path))].join(" and ");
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
    edited = isToml ? withTomlKey(path, edited, keys, value) : withKey(path, edited, keys, value, true);
  }
  return edited;
}

/** Beckon's server goes as a whole. A setting outside it goes only while it has the value that Beckon gave it. */
function withoutSettings(path: string, text: string, settings: Setting[]): string {
  const isToml = path.endsWith(".toml");
  const document = isToml ? parseToml(path, text) : parseSettingsFile(path, text, z.looseObject({}));
  const entry = settings[0]?.keys.slice(0, -1) ?? [];
  // An entry with a URL is the owner's own.
  if (!valueAt(document, [...entry, "command"])) return text;
  if (isToml) return withoutTomlTable(path, text, entry);
  const timeout = valueAt(document, [...entry, "timeout"]);
  const outside = settings.filter(({ keys }) => keys[0] !== entry[0] && valueAt(document, keys) === timeout);
  return [entry, ...outside.map(({ keys }) => keys)].reduce(
    (edited, keys) => withoutKey(path, edited, keys),
    text,
  );
}

function joined(theirs: unknown, ours: unknown): unknown {
  if (Array.isArray(theirs) && Array.isArray(ours)) return [...new Set([...theirs, ...ours])];
  return isRecord(theirs) && isRecord(ours) ? { ...theirs, ...ours } : ours;
}

function valueAt(document: unknown, keys: string[]): unknown {
  return keys.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], document);
}
