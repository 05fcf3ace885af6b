import { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { applyEdits, modify } from "jsonc-parser";
import * as z from "zod";
import { parseJsonFile } from "./json-file.ts";
import { type Config, configSchema } from "./schema.ts";

export interface ConfigFile {
  current(): Config;
  /** Writes one key, or removes it when `value` is undefined. Comments and other keys stay as they are. */
  set(keys: string[], value: unknown): void;
  /** Keys that nothing reads: most likely typing mistakes. */
  unknownKeys(): string[];
}

export function openConfig(path: string): ConfigFile {
  let config = parseJsonFile(path, readText(path), configSchema);

  return {
    current: () => config,
    set(keys, value) {
      // Read again, so that what the owner has edited by hand since the start is kept.
      const text = readText(path);
      parseJsonFile(path, text, configSchema);
      const formattingOptions = { insertSpaces: true, tabSize: 2 };
      const edited = applyEdits(text, modify(text, keys, value, { formattingOptions }));
      const next = parseJsonFile(path, edited, configSchema);
      writePrivately(path, edited);
      config = next;
    },
    unknownKeys() {
      const written = parseJsonFile(path, readText(path), z.looseObject({}));
      return Object.keys(written).filter((key) => !(key in configSchema.shape) && key !== "$schema");
    },
  };
}

/** TextDecoder drops a byte order mark. */
function readText(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

function writePrivately(path: string, text: string): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, target);
}
