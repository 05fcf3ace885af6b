import * as z from "zod";
import { parseJsonFile, withKey } from "./json-file.ts";
import { type Config, configSchema } from "./schema.ts";
import { readText, writePrivately } from "./text-file.ts";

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
      const edited = withKey(path, readText(path), keys, value);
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
