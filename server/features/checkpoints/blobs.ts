// The content that checkpoints keep. Each blob is a plain file, named by its SHA-256.
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";

export type Blobs = ReturnType<typeof createBlobs>;

export function createBlobs(folder: string) {
  /** `durable` is for the only copy of something: it is written anew, and synced to disk. */
  async function put(content: Uint8Array | string, durable = false): Promise<string> {
    const name = Bun.SHA256.hash(content, "hex");
    if (!durable && has(name)) return name;
    const draft = join(folder, crypto.randomUUID());
    await mkdir(folder, { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, content, { mode: 0o600, flush: durable });
      await rename(draft, join(folder, name));
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    return name;
  }

  function has(name: string): boolean {
    return existsSync(join(folder, name));
  }

  /** Undefined if it is gone, as after a restored backup, or was cut short by a power cut. */
  async function get(name: string): Promise<Buffer | undefined> {
    try {
      const content = await readFile(join(folder, name));
      if (Bun.SHA256.hash(content, "hex") === name) return content;
      await rm(join(folder, name));
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
    }
    return undefined;
  }

  return {
    folder,
    put,
    has,
    get,
    async getJson<Value>(name: string | null): Promise<Value | undefined> {
      const content = name === null ? undefined : await get(name);
      return content && JSON.parse(content.toString());
    },
  };
}
