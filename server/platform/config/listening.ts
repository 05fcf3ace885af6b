import { Refusal } from "../../../shared/http/errors.ts";
import type { Config } from "./schema.ts";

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
