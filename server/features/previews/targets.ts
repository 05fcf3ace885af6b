// Decides which ports, folders and files may be published.
import { statSync } from "node:fs";
import { relative, sep } from "node:path";
import type { PreviewRequest, PreviewTarget } from "../../../shared/features/previews.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Bounds, locate } from "../../platform/files/confine.ts";
import { isLoopback } from "./origins.ts";

const FIRST_UNPRIVILEGED_PORT = 1024;
const LAST_PORT = 65535;
const KEY_FILE = /\.(pem|key|p8|p12|pfx|ppk|jks|keystore)$|^id_(rsa|dsa|ecdsa|ed25519)/i;
/** Catches secrets that git cannot: outside a repository, and inside a build folder that is ignored as a whole. */
const PRIVATE_FILE =
  /\.(env|tfvars|tfstate|(sqlite3?|db)(-wal|-shm|-journal)?)$|^(credentials|secrets?|service[-_]?account.*)\.(json|ya?ml|toml)$|^env\.(local|staging|production)$/i;

/** Whether any part of a relative path is a dotfile, a key file, or named like credentials or a database. */
export function isSecret(path: string): boolean {
  return path
    .split(sep)
    .some((name) => name.startsWith(".") || KEY_FILE.test(name) || PRIVATE_FILE.test(name));
}

export async function checkTarget(
  { port, dir, host }: PreviewRequest,
  bounds: Bounds,
  isBeckonPort: (port: number) => Promise<boolean>,
): Promise<PreviewTarget> {
  if (host && !isLoopback(host)) {
    throw new Refusal("forbidden", `${host} is not this machine's loopback. Run the server on localhost.`);
  }
  if (dir !== undefined && port === undefined) return { dir: checkDir(bounds, dir) };
  if (port === undefined || dir !== undefined) {
    throw new Refusal(
      "invalid_input",
      "Give either port, for a local server, or dir, for a folder of files.",
    );
  }
  if (!Number.isInteger(port) || port < FIRST_UNPRIVILEGED_PORT || port > LAST_PORT) {
    const remedy = `Run the server on a port from ${FIRST_UNPRIVILEGED_PORT} to ${LAST_PORT}.`;
    throw new Refusal("invalid_input", `Port ${port} is privileged or does not exist. ${remedy}`);
  }
  if (await isBeckonPort(port)) {
    throw new Refusal(
      "forbidden",
      `Port ${port} is one of Beckon's own. Give the port of the project's server.`,
    );
  }
  return { port };
}

function checkDir(bounds: Bounds, dir: string): string {
  const location = locate(bounds, dir);
  if (location.found === "nothing") {
    throw new Refusal(
      "invalid_input",
      `There is no folder ${dir} in ${bounds.folder}. Build or create it first.`,
    );
  }
  if (location.found !== "inside") {
    const remedy = "Copy the files into it, and publish them from there.";
    throw new Refusal(
      "forbidden",
      `${dir} is outside the conversation's folder, ${bounds.folder}. ${remedy}`,
    );
  }
  if (isSecret(relative(bounds.folder, location.path))) {
    throw new Refusal(
      "forbidden",
      `${dir} is hidden or holds keys, so it is never published. Copy what you need.`,
    );
  }
  if (!statSync(location.path).isDirectory()) {
    throw new Refusal("invalid_input", `${dir} is a file. Publish its folder, and add its name to the link.`);
  }
  return location.path;
}
