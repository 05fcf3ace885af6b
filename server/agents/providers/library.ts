import { statSync } from "node:fs";
import type { Launch } from "../../../shared/agents/worker.ts";

/** Loads the vendor's SDK that was installed for this provider. The caller names its type. */
export async function loadLibrary<Library>({ library, label }: Launch): Promise<Library> {
  if (!library || !statSync(library, { throwIfNoEntry: false })) {
    throw new Error(`${label} is no longer installed. Install it again in Settings.`);
  }
  return import(library);
}
