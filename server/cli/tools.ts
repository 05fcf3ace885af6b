import { inWords, type LoopStatus, type ToolStatus } from "../../shared/features/guarded.ts";
import { Refusal } from "../../shared/http/errors.ts";
import { openCatalog } from "../features/guarded/definitions/catalog.ts";
import { publishedSchema } from "../features/guarded/definitions/published-schema.ts";
import { probeSandbox } from "../features/guarded/sandbox-status.ts";
import { loopStatuses, toolStatuses } from "../features/guarded/statuses.ts";
import { openConfig } from "../platform/config/config-file.ts";
import { openHome } from "../platform/config/home.ts";
import { plain } from "./print.ts";

/** Needs no relay. */
export async function run(args: string[]): Promise<void> {
  const words = args.join(" ");
  if (words === "schema tool") return console.log(JSON.stringify(publishedSchema("tool"), undefined, 2));
  if (words === "schema loop") return console.log(JSON.stringify(publishedSchema("loop"), undefined, 2));
  if (!["", "list", "check"].includes(words)) {
    throw new Refusal("invalid_input", "Usage: beckon tools list, check, schema tool or schema loop");
  }

  const home = openHome();
  const catalog = openCatalog(home);
  const sandbox = probeSandbox(openConfig(home.config).current().sandbox);
  const tools = toolStatuses(catalog, sandbox);
  const loops = loopStatuses(catalog);
  if (words === "check") {
    for (const warning of warningsOf(tools, loops)) console.log(plain(`Warning: ${warning}`));
    if (catalog.problems().length > 0) throw new Refusal("invalid_input", catalog.problems().join("\n"));
    console.log(`${tools.length} tools and ${loops.length} loops are valid.`);
  } else list(tools, loops);
  console.log(
    sandbox.works ? "Commands are enforced by bubblewrap." : `Commands are only declared. ${sandbox.reason}`,
  );
}

function list(tools: ToolStatus[], loops: LoopStatus[]): void {
  const width = Math.max(...[...tools, ...loops].map(({ name }) => name.length));
  const print = ({ name, source }: ToolStatus | LoopStatus, text: string): void =>
    console.log(plain(`  ${name.padEnd(width)}  ${source.padEnd(7)}  ${text}`));
  console.log("Tools:");
  for (const tool of tools) {
    print(
      tool,
      tool.unavailable ? `unavailable: ${tool.unavailable}` : inWords(tool.touches) || "touches nothing",
    );
  }
  console.log("Loops:");
  for (const loop of loops) print(loop, loop.unavailable ? `unavailable: ${loop.unavailable}` : loop.file);
}

function warningsOf(tools: ToolStatus[], loops: LoopStatus[]): string[] {
  // Tools from invalid files have no description. They are reported as errors, so they are skipped here.
  const own = tools.filter(({ source, description }) => source === "own" && description);
  const unlisted = own.filter((tool) => tool.loops.length === 0);
  return [
    ...own.flatMap(({ name, unavailable }) => (unavailable ? `${name} is not offered. ${unavailable}` : [])),
    ...unlisted.map(({ name }) => `no loop allows ${name}. Add it to a loop's "toolWhitelist".`),
    ...loops.flatMap(({ file, unknownTools }) =>
      unknownTools.map((name) => `${file}: there is no tool "${name}".`),
    ),
  ];
}
