import { existsSync, mkdirSync, readdirSync, statSync, watch } from "node:fs";
import { basename, join, resolve } from "node:path";
import { messageOf, Refusal } from "../../../../shared/http/errors.ts";
import { expandTilde, type Home } from "../../../platform/config/home.ts";
import { parseJsonFile } from "../../../platform/config/json-file.ts";
import { log, logged } from "../../../platform/config/log.ts";
import { PACKAGE_ROOT } from "../../../platform/config/version.ts";
import { readSettingsText } from "../../../platform/files/text-file.ts";
import { extend, type Loop, loopFileSchema } from "./loop-file.ts";
import { snakeCase } from "./tool-file.ts";
import type { ToolFile } from "./tool-schema.ts";

export interface DeclaredTool extends ToolFile {
  name: string;
  /** A hash of the whole definition. Grants and approvals lapse when it changes. */
  hash: string;
}

/** The tool and loop files. Every method reflects what is on disk at that moment. */
export type Catalog = ReturnType<typeof openCatalog>;

const SHIPPED = join(PACKAGE_ROOT, "server", "features", "guarded", "shipped");

type Source = "shipped" | "own";

/** A tool or loop file, with either its parsed value or what is wrong with it. */
export type Definition<T> = { name: string; key: string; file: string; source: Source } & (
  | { value: T; problem?: undefined }
  | { value?: undefined; problem: string }
);

type Parse<T> = (file: string, text: string) => T;

/** An editor saves in several steps, so wait this long after the last one. */
const SETTLE_MS = 100;

export function openCatalog(home: Home, toolsFolder = process.env.BECKON_TOOLS_DIR) {
  const ownFolders = {
    tools: toolsFolder ? resolve(expandTilde(toolsFolder)) : join(home.root, "tools"),
    loops: join(home.root, "loops"),
  };
  if (toolsFolder && !existsSync(ownFolders.tools)) {
    const remedy = "Create it, or unset the variable.";
    throw new Refusal(
      "invalid_input",
      `BECKON_TOOLS_DIR is ${ownFolders.tools}, which does not exist. ${remedy}`,
    );
  }
  const shippedTools = toolsFolder ? () => [] : folderReader(join(SHIPPED, "tools"), "shipped", parseTool);
  const ownTools = folderReader(ownFolders.tools, "own", parseTool);
  const shippedLoops = folderReader(join(SHIPPED, "loops"), "shipped", (file, text) =>
    parseLoop(file, text, []),
  );
  const ownLoops = folderReader(ownFolders.loops, "own", (file, text) =>
    parseLoop(file, text, shippedLoops()),
  );

  const tools = (): Definition<DeclaredTool>[] => shadow(shippedTools(), ownTools());
  const loops = (): Definition<Loop>[] => shadow(shippedLoops(), ownLoops());

  return {
    tools,
    loops,
    ownFolders,
    /** Refuses a loop that is missing or invalid. */
    loop(name: string): Loop {
      const all = loops();
      const found = all.find(({ key }) => key === snakeCase(name));
      if (found?.value) return found.value;
      const known = all.map((each) => each.name).join(", ");
      throw new Refusal(
        "invalid_input",
        found?.problem ?? `There is no loop "${name}". Use one of ${known}.`,
      );
    },
    /** What is wrong with the owner's files. Shipped files are not read until a guarded conversation needs them. */
    problems: (): string[] => [...ownTools(), ...ownLoops()].flatMap(({ problem }) => problem ?? []),
    /** Every folder and file that defines a tool or a loop. Agents may not reach these. */
    definitionPaths: (): string[] => [
      SHIPPED,
      ...Object.values(ownFolders),
      ...[...ownTools(), ...ownLoops()].map(({ file }) => file),
    ],
  };
}

/**
 * The owner's file replaces the shipped one of that name even if it is invalid. Falling back to the shipped
 * one could give an agent what the owner meant to take away.
 */
function shadow<T>(shipped: Definition<T>[], own: Definition<T>[]): Definition<T>[] {
  return [...new Map([...shipped, ...own].map((definition) => [definition.key, definition])).values()];
}

function parseTool(file: string, text: string): DeclaredTool {
  // The schema is large, and most relays never read a tool file.
  const { toolFileSchema }: typeof import("./tool-schema.ts") = require("./tool-schema.ts");
  const declared = parseJsonFile(file, text, toolFileSchema);
  const { name } = declared.schema.function;
  if (snakeCase(stemOf(file)) !== snakeCase(name)) {
    const problem = `"schema.function.name": the tool ${name} belongs in ${snakeCase(name)}.json`;
    throw new Refusal("invalid_input", `${file}: ${problem}. Rename the file or the tool.`);
  }
  const hash = Bun.SHA256.hash(JSON.stringify(declared), "hex");
  return { ...declared, name, hash };
}

function parseLoop(file: string, text: string, shipped: Definition<Loop>[]): Loop {
  const own = parseJsonFile(file, text, loopFileSchema);
  const base = shipped.find(({ key }) => key === snakeCase(own.extends ?? ""));
  if (own.extends && !base) {
    const known = shipped.map(({ name }) => name).join(", ");
    throw new Refusal("invalid_input", `${file}: "extends": expected one of ${known}. Mend the file.`);
  }
  return extend(base?.value, own, stemOf(file));
}

/** Returns a function that lists a folder's current definitions. It parses a file again only if it has changed. */
function folderReader<T>(folder: string, source: Source, parse: Parse<T>): () => Definition<T>[] {
  const known = new Map<string, { stamp: string; definition: Definition<T> }>();

  function load(file: string): Definition<T> {
    const name = stemOf(file);
    const facts = { name, key: snakeCase(name), file, source };
    try {
      if (!existsSync(file)) throw new Error("it is a link to nothing");
      return { ...facts, value: parse(file, readSettingsText(file)) };
    } catch (error) {
      const unreadable = `${file} cannot be read (${messageOf(error)}). Mend or remove it.`;
      return { ...facts, problem: error instanceof Refusal ? error.message : unreadable };
    }
  }

  function read(file: string): Definition<T> {
    const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
    const earlier = known.get(file);
    if (earlier?.stamp === stamp) return earlier.definition;
    const definition = load(file);
    known.set(file, { stamp, definition });
    return definition;
  }

  return () => {
    // Editors and macOS leave files of their own that begin with a dot.
    const names = existsSync(folder)
      ? readdirSync(folder).filter((name) => /^[^.].*\.json$/i.test(name))
      : [];
    const definitions = names.sort().map((name) => read(join(folder, name)));
    return definitions.map((definition) => refuseDuplicate(definition, definitions));
  };
}

function stemOf(file: string): string {
  return basename(file).slice(0, -".json".length);
}

function refuseDuplicate<T>(definition: Definition<T>, all: Definition<T>[]): Definition<T> {
  const duplicate = all.find((other) => other !== definition && other.key === definition.key);
  if (!duplicate) return definition;
  const problem = `${definition.file} and ${duplicate.file} have the same name. Remove one.`;
  return { ...definition, value: undefined, problem };
}

/**
 * Watches the owner's files in order to notify people and agents. Calls do not depend on it, since they read
 * the files themselves. `onChange` gets the problems that are new. Returns a function that stops watching.
 */
export function watchCatalog(catalog: Catalog, onChange: (problems: string[]) => void): () => void {
  let known = catalog.problems();
  let timer: Timer | undefined;

  const review = logged("reading the tool files", () => {
    const problems = catalog.problems();
    onChange(problems.filter((problem) => !known.includes(problem)));
    known = problems;
  });

  function soon(): void {
    clearTimeout(timer);
    timer = setTimeout(review, SETTLE_MS);
  }

  const watchers = Object.values(catalog.ownFolders).flatMap((folder) => {
    const logFailure = (error: unknown): void =>
      log(`Cannot watch ${folder}. Edits count from the next call`, error);
    try {
      mkdirSync(folder, { recursive: true });
      return watch(folder, soon).on("error", logFailure);
    } catch (error) {
      logFailure(error);
      return [];
    }
  });
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}
