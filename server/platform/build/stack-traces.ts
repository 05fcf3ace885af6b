import { existsSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { PACKAGE_ROOT } from "../config/version.ts";
import { RELAY, SOURCE_MAP } from "./format.ts";

/** Gives a function that replaces each position in this build's bundle by the source line that it came from. */
export function sourceLines(build: string): (text: string) => string {
  const bundle = join(build, RELAY);
  const mapPath = join(build, SOURCE_MAP);
  // A frame in code that Elysia has generated names the bundle as a URL, with a position that is not in it.
  const position = new RegExp(`(?<!file://)${RegExp.escape(bundle)}:(\\d+):(\\d+)`, "g");
  let map: SourceMap | undefined;

  return (text) =>
    text.replace(position, (whole, line: string, column: string) => {
      // Cleaners of caches may have removed the map.
      if (existsSync(mapPath)) map ??= new SourceMap(JSON.parse(readFileSync(mapPath, "utf8")));
      const entry = map?.findEntry(Number(line) - 1, Number(column) - 1);
      if (!entry || !("originalSource" in entry)) return whole;
      const source = relative(PACKAGE_ROOT, resolve(dirname(bundle), entry.originalSource));
      return `${source}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
    });
}
