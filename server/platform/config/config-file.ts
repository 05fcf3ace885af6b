import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { isRecord } from "../../../shared/is-record.ts";
import { editSettingsText, readSettingsText } from "../files/text-file.ts";
import { withKey } from "./json-edit.ts";
import { parseJsonFile, parseSettingsFile } from "./json-file.ts";
import { type Config, configSchema } from "./schema.ts";

export type ConfigFile = ReturnType<typeof openConfig>;

export function openConfig(path: string) {
  let config = parseSettingsFile(path, readSettingsText(path), configSchema);

  return {
    current: (): Config => config,
    /** Writes one key, or removes it when `value` is undefined. Comments and other keys stay as they are. */
    set(keys: string[], value: unknown): void {
      // Read again, so that what the owner has edited by hand since the start is kept.
      let next = config;
      editSettingsText(path, (text) => {
        const edited = withKey(path, text, keys, value);
        next = parseJsonFile(path, edited, configSchema);
        return edited;
      });
      config = next;
    },
    /** Keys that nothing reads: most likely typing mistakes. */
    unknownKeys(): string[] {
      const text = readSettingsText(path);
      const written = parseJsonFile(path, text, z.looseObject({}));
      return droppedKeys(written, parseJsonFile(path, text, configSchema)).filter((key) => key !== "$schema");
    },
  };
}

/** Finds unknown keys at any depth, by comparing the file with what the schema kept of it. */
function droppedKeys(written: unknown, read: unknown): string[] {
  if (!isRecord(written) || !isRecord(read)) return [];
  return Object.keys(written).flatMap((key) =>
    Object.hasOwn(read, key) ? droppedKeys(written[key], read[key]).map((inner) => `${key}.${inner}`) : key,
  );
}

/** Where the relay listens: the environment wins over `config.json`. */
export function listening(
  config: Config,
  env: NodeJS.ProcessEnv = process.env,
): { host: string; port: number } {
  const given = env.BECKON_PORT?.trim();
  if (given && !(/^\d+$/.test(given) && Number(given) <= 65535)) {
    throw new Refusal("invalid_input", `BECKON_PORT is "${given}". Set it to a port number, such as 4747.`);
  }
  return { host: env.BECKON_HOST?.trim() || config.host, port: given ? Number(given) : config.port };
}
