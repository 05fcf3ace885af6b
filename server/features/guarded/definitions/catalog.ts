import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../../../shared/http/errors.ts";
import { expandTilde, type Home } from "../../../platform/config/home.ts";
import { parseJsonFile } from "../../../platform/config/json-file.ts";
import { PACKAGE_ROOT } from "../../../platform/config/version.ts";
import { type Definition, folderReader, stemOf } from "./folder.ts";
import { extend, type Loop, loopFileSchema } from "./loop-file.ts";
import { snakeCase, type ToolFile, toolFileSchema } from "./tool-file.ts";

export interface DeclaredTool extends ToolFile {
  name: string;
  /** Changes with anything that the file says. */
  hash: string;
}

/** The tool and loop files as they are on disk at each call. */
export interface Catalog {
  tools(): Definition<DeclaredTool>[];
  loops(): Definition<Loop>[];
  /** Refuses a loop that is missing or invalid. */
  loop(name: string): Loop;
  /** Those of the owner's files. Shipped ones are read only once a guarded conversation needs them. */
  problems(): string[];
  ownFolders: { tools: string; loops: string };
  /** Every folder and file that defines something. */
  places(): string[];
}

const SHIPPED = join(PACKAGE_ROOT, "server", "features", "guarded", "shipped");

export function openCatalog(home: Home, toolsFolder = process.env.BECKON_TOOLS_DIR): Catalog {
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
    loop(name) {
      const all = loops();
      const found = all.find(({ key }) => key === snakeCase(name));
      if (found?.value) return found.value;
      const known = all.map((each) => each.name).join(", ");
      throw new Refusal(
        "invalid_input",
        found?.problem ?? `There is no loop "${name}". Use one of ${known}.`,
      );
    },
    problems: () => [...ownTools(), ...ownLoops()].flatMap(({ problem }) => problem ?? []),
    places: () => [
      SHIPPED,
      ...Object.values(ownFolders),
      ...[...ownTools(), ...ownLoops()].map(({ file }) => file),
    ],
  };
}

/** An invalid file shadows too: falling back could give an agent what the owner meant to take away. */
function shadow<T>(shipped: Definition<T>[], own: Definition<T>[]): Definition<T>[] {
  return [...new Map([...shipped, ...own].map((definition) => [definition.key, definition])).values()];
}

function parseTool(file: string, text: string): DeclaredTool {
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
