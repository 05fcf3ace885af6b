// The commands that a project defines. Their files are only read: asking make or just for a list would run code.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import type { Script } from "../../../shared/features/jobs.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { isRecord } from "../../../shared/is-record.ts";
import { oneLine } from "../../../shared/text/clip.ts";

const MOST_SCRIPTS = 200;
const MOST_BYTES = 512 * 1024;

const LOCK_FILES = {
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "package-lock.json": "npm",
};

const USUAL_COMMANDS = {
  "Cargo.toml": ["cargo test", "cargo build", "cargo run"],
  "go.mod": ["go test ./...", "go build ./..."],
  "pytest.ini": ["pytest"],
};

/** A name that needs no quotes in any shell, and is no option. Others are left out. */
const PLAIN_NAME = /^[\p{L}\d_][\p{L}\d_:./@+-]{0,99}$/u;
const MAKE_RULE = /^(\w[^:=#\n]*)::?(?![:=])(?:[^#=\n]*##(.*))?/gm;
const MAKE_DEFINITION = /^define\b.*?^endef\b/gms;
const JUST_RECIPE = /^@?([a-z][\w-]*)(?: [^:\n]*)?:(?!=)/gim;

export async function scriptsIn(folder: string): Promise<Script[]> {
  const [manifest, deno, makefile, justfile] = await Promise.all([
    readFirst(folder, "package.json"),
    readFirst(folder, "deno.json", "deno.jsonc"),
    readFirst(folder, "GNUmakefile", "makefile", "Makefile"),
    readFirst(folder, "justfile", "Justfile", ".justfile"),
  ]);
  const rules = [...makefile.replace(MAKE_DEFINITION, "").matchAll(MAKE_RULE)];
  const targets = rules.flatMap(([, names = "", about]) =>
    names.split(/\s+/).map((name): Entry => [name, about]),
  );
  const recipes = [...justfile.matchAll(JUST_RECIPE)].map(([, name = ""]): Entry => [name, undefined]);
  const scripts = [
    ...named(`${await packageManagerOf(folder)} run`, entriesOf(manifest, "scripts")),
    ...named("deno task", entriesOf(deno, "tasks")),
    ...named("make", targets),
    ...named("just", recipes),
    ...Object.entries(USUAL_COMMANDS).flatMap(([file, commands]) =>
      existsSync(join(folder, file)) ? commands.map((command) => ({ command })) : [],
    ),
  ];
  return scripts.slice(0, MOST_SCRIPTS);
}

type Entry = [name: string, about: unknown];

/** A make target may have several rules, of which one describes it. */
function named(program: string, entries: Entry[]): Script[] {
  return [...new Map([...entries, ...entries.filter(([, about]) => about)])]
    .filter(([name]) => PLAIN_NAME.test(name))
    .map(([name, about]) => ({
      command: `${program} ${name}`,
      about: typeof about === "string" ? oneLine(about, 120) : undefined,
    }));
}

/** The parser gives what it can of a broken file. */
function fieldOf(json: string, key: string): unknown {
  const content: unknown = parse(json);
  return isRecord(content) ? content[key] : undefined;
}

function entriesOf(json: string, key: string): Entry[] {
  const field = fieldOf(json, key);
  return isRecord(field) ? Object.entries(field) : [];
}

/** In a monorepo, only a folder further up names it. */
async function packageManagerOf(folder: string): Promise<string> {
  const declared = fieldOf(await readFirst(folder, "package.json"), "packageManager");
  const manager =
    /^(bun|pnpm|yarn|npm)@/.exec(typeof declared === "string" ? declared : "")?.[1] ??
    Object.entries(LOCK_FILES).find(([file]) => existsSync(join(folder, file)))?.[1];
  const isTop = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return manager ?? (isTop ? "npm" : packageManagerOf(dirname(folder)));
}

/** The start of the first of these that is a readable file, with no byte order mark. Empty if none is. */
async function readFirst(folder: string, ...names: string[]): Promise<string> {
  for (const path of names.map((name) => join(folder, name))) {
    try {
      if (!(await stat(path)).isFile()) continue;
      return new TextDecoder().decode(await Bun.file(path).slice(0, MOST_BYTES).bytes());
    } catch (error) {
      if (!hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "ELOOP")) throw error;
    }
  }
  return "";
}
