import * as z from "zod";
import { editSettingsText, readSettingsText } from "../files/text-file.ts";
import { withKey } from "./json-edit.ts";
import { parseJsonFile, parseSettingsFile } from "./json-file.ts";
import { type Config, configSchema } from "./schema.ts";

export interface ConfigFile {
  current(): Config;
  /** Writes one key, or removes it when `value` is undefined. Comments and other keys stay as they are. */
  set(keys: string[], value: unknown): void;
  /** Keys that nothing reads: most likely typing mistakes. */
  unknownKeys(): string[];
}

export function openConfig(path: string): ConfigFile {
  let config = parseSettingsFile(path, readSettingsText(path), configSchema);

  return {
    current: () => config,
    set(keys, value) {
      // Read again, so that what the owner has edited by hand since the start is kept.
      let next = config;
      editSettingsText(path, (text) => {
        const edited = withKey(path, text, keys, value);
        next = parseJsonFile(path, edited, configSchema);
        return edited;
      });
      config = next;
    },
    unknownKeys() {
      const text = readSettingsText(path);
      const written = parseJsonFile(path, text, z.looseObject({}));
      return droppedKeys(written, parseJsonFile(path, text, configSchema)).filter((key) => key !== "$schema");
    },
  };
}

/** The schema drops what it does not know, at any depth. */
function droppedKeys(written: unknown, read: unknown): string[] {
  if (!isTable(written) || !isTable(read)) return [];
  return Object.keys(written).flatMap((key) =>
    Object.hasOwn(read, key) ? droppedKeys(written[key], read[key]).map((inner) => `${key}.${inner}`) : key,
  );
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
