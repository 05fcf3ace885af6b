import { join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The folder that holds `package.json`. The bundler writes this file's folder into the relay's bundle. */
export const PACKAGE_ROOT = join(import.meta.dir, "..", "..", "..");
