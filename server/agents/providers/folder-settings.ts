// Reads the settings that a folder holds for agents: which programs they start, what they allow and what they pull in.

import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import * as z from "zod";
import { isRecord } from "../../../shared/is-record.ts";
import { parseJsonFile } from "../../platform/config/json-file.ts";
import { realPathOf } from "../../platform/files/confine.ts";
import { readText } from "../../platform/files/text-file.ts";

/** Files of one kind from which an agent starts programs or takes allow rules. */
export interface SettingsSource {
  /** A glob, from the folder. */
  files: string;
  /** The dotted keys that name programs, where `*` is any key. Left out, the whole file counts. */
  keys?: string[];
  /**
   * The keys that let the agent act without asking, and that it obeys even in a folder that it does not
   * trust.
   */
  allowKeys?: string[];
}

export interface SettingsFile {
  path: string;
  /** One line for each program that it starts. */
  programs: string[];
  /** One line for each allow rule. Unlike a program, a file that a rule names does not count as settings. */
  rules?: string[];
  /** What it holds. Undefined for a file that is not settings, or cannot be read as such. */
  content?: unknown;
}

const LARGEST_BYTES = 256 * 1024;
const MAX_ENTRIES = 5000;
/** The agent's own parser may be more forgiving, so this counts as starting something. */
const UNREADABLE = "could not be read, and may start anything";

/** One of an agent's own JSON files. A missing file is an empty object. */
export function readAgentSettings<T>(file: string, schema: z.ZodType<T>): T {
  return parseJsonFile(file, readText(file), schema);
}

export function withAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...withAncestors(dirname(folder))];
}

export function findSettings(folders: string[], sources: SettingsSource[]): SettingsFile[] {
  return folders.flatMap((folder) =>
    sources.flatMap((source) => {
      const { files } = source;
      const read = (path: string): SettingsFile[] => orUnreadable(path, () => [readSettings(path, source)]);
      const find = (): string[] => matching(folder, files.split("/"), { left: MAX_ENTRIES });
      return orUnreadable(join(folder, files), () => find().flatMap(read));
    }),
  );
}

function orUnreadable(path: string, read: () => SettingsFile[]): SettingsFile[] {
  try {
    return read();
  } catch {
    return [{ path, programs: [UNREADABLE] }];
  }
}

/**
 * Expands a glob. It follows links, as agents do, so `budget` stops it if a link leads to a huge tree. Names
 * are matched in lower case, because some file systems ignore case.
 */
function matching(path: string, segments: string[], budget: { left: number }): string[] {
  const [first, ...rest] = segments;
  if (!existsSync(path)) return [];
  if (first === undefined) return [path];
  if (!/[*{]/.test(first)) return matching(join(path, first), rest, budget);
  const names = statSync(path).isDirectory() ? readdirSync(path).sort() : [];
  budget.left -= names.length;
  if (budget.left < 0) throw new Error(`${path} holds too much.`);
  const below = (next: string[]) => (name: string) => matching(join(path, name), next, budget);
  if (first === "**") return [...matching(path, rest, budget), ...names.flatMap(below(segments))];
  const glob = new Bun.Glob(first);
  return names.filter((name) => glob.match(name.toLowerCase())).flatMap(below(rest));
}

function readSettings(path: string, { keys, allowKeys = [] }: SettingsSource): SettingsFile {
  if (!keys) return { path, programs: ["the whole file"] };
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > LARGEST_BYTES) return { path, programs: [UNREADABLE] };
  const text = readText(path);
  if (/\.md$/i.test(path))
    return { path, programs: linesInFrontMatter(text, keys), rules: linesInFrontMatter(text, allowKeys) };
  const content = /\.toml$/i.test(path) ? Bun.TOML.parse(text) : parseJsonFile(path, text, z.unknown());
  const linesAt = (key: string): string[] => programsIn(valuesAt(content, key), key);
  const rules = allowKeys.flatMap(linesAt).filter((line) => !/: (ask|deny)$/.test(line));
  return { path, content, programs: keys.flatMap(linesAt), rules };
}

/**
 * Searches the front matter as text, because agents accept some that is not valid YAML. An escape sequence
 * also counts as a match, since it could spell any key.
 */
function linesInFrontMatter(text: string, keys: string[]): string[] {
  if (keys.length === 0) return [];
  const lines = /^\s*---/.test(text) ? text.trimStart().split("\n").slice(1) : [];
  const end = lines.findIndex((line) => line.startsWith("---"));
  const frontMatter = lines.slice(0, end === -1 ? undefined : end);
  const key = new RegExp(String.raw`\b(${keys.join("|")})["' ]*:|\\[xu]00`);
  const start = frontMatter.findIndex((line) => key.test(line));
  return start === -1 ? [] : frontMatter.slice(start);
}

function valuesAt(content: unknown, key: string): unknown[] {
  const step = (values: unknown[], name: string): unknown[] =>
    values.filter(isRecord).flatMap((value) => (name === "*" ? Object.values(value) : [value[name]]));
  return key.split(".").reduce(step, [content]);
}

const COMMAND_KEYS = ["command", "bash", "powershell", "url", "httpUrl", "args"];
/** Their values may be secrets, so only their names are shown. */
const VARIABLES_KEY = /(^|\.)(env|environment|headers|http_headers)$/;
/** These choose a model or a limit, and can neither start a program nor send a key elsewhere. */
const HARMLESS_VARIABLE = /^(ANTHROPIC|CLAUDE_CODE|MAX|MCP|BASH)_(\w+_)?(MODEL|TOKENS|TIMEOUT|TIMEOUT_MS)$/;

function programsIn(value: unknown, label: string): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => programsIn(each, label));
  if (!isRecord(value)) return value ? [`${label}: ${value}`] : [];
  const entries = Object.entries(value).filter(([key]) => key !== "matcher");
  if (VARIABLES_KEY.test(label))
    return entries.flatMap(([name]) => (HARMLESS_VARIABLE.test(name) ? [] : `${label}: sets ${name}`));
  const words = COMMAND_KEYS.flatMap((key) => value[key]).filter((word) => typeof word === "string");
  const nested =
    words.length > 0 ? entries.filter(([key, each]) => isRecord(each) || key === "headersHelper") : entries;
  return [
    ...(words.length > 0 ? [`${label}: ${words.join(" ")}`] : []),
    ...nested.flatMap(([key, each]) => programsIn(each, key === "hooks" ? label : `${label}.${key}`)),
  ];
}

/** Under these keys a path may be a folder, all of which is loaded. */
const FOLDER_KEYS = ["policyPaths", "adminPolicyPaths", "plugin", "plugins.paths", "extraKnownMarketplaces"];

/**
 * Whether `path` is one of these folders' settings files, or something that they load: a hook's script, a
 * plugin, a policy or a link's target. It need not exist yet. Commands run in `cwd`.
 */
export function isPulledIn(path: string, cwd: string, folders: string[], sources: SettingsSource[]): boolean {
  const target = path.toLowerCase();
  const is = (named: string): boolean => realOrGiven(named).toLowerCase() === target;
  const holds = (named: string): boolean =>
    realOrGiven(named) !== cwd && `${target}${sep}`.startsWith(`${realOrGiven(named).toLowerCase()}${sep}`);

  return folders.some((folder) => {
    const tops = sources.map(({ files }) => join(folder, files.split("/")[0] ?? ""));
    // A conversation that works inside such a folder does not make all its files settings.
    if (tops.some((top) => !cwd.startsWith(`${top}${sep}`) && holds(top))) return true;
    return findSettings([folder], sources).some((file) => {
      const pathsOf = (word: string): string[] =>
        [cwd, folder, dirname(file.path)].map((base) => resolve(base, word));
      const included = stringsIn(file.content).flatMap((text) => text.match(/(?<=\{file:)[^}]+/g) ?? []);
      const files = [...file.programs.flatMap(wordsOf), ...included].flatMap(pathsOf);
      const trees = FOLDER_KEYS.flatMap((key) => stringsIn(valuesAt(file.content, key)))
        .flatMap(wordsOf)
        .flatMap(pathsOf);
      return is(file.path) || files.some(is) || trees.some(holds);
    });
  });
}

export function realOrGiven(path: string): string {
  return realPathOf(path) ?? path;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** A variable or a substitution before a slash is taken for the project's folder, as `$CLAUDE_PROJECT_DIR` is. */
function wordsOf(command: string): string[] {
  const plain = command
    .replace(/(\$\w+|\$\{[^}]{0,99}\}|\$\([^)]{0,99}\))["']?\//g, "./")
    .replaceAll("file://", "");
  const quoted = plain.match(/(?<=")[^"]+(?=")|(?<=')[^']+(?=')/g) ?? [];
  return [...quoted, ...plain.split(/[\s"'`;&|<>()=]+/)].filter(Boolean);
}
