// Finds a folder's files by part of their name, for completion in the composer.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";
import { splitNames } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";

const MATCHES = 20;
const WALKED_FILES = 5000;
const WALKED_FOLDERS = 500;

/** Paths relative to `folder`, best first. What git ignores is left out. */
export async function findPaths(folder: string, typed: string): Promise<string[]> {
  const wanted = typed.toLowerCase();
  const misses = (path: string): number => Number(!basename(path).toLowerCase().startsWith(wanted));
  return (await listFiles(folder))
    .filter((path) => path.toLowerCase().includes(wanted))
    .sort((a, b) => misses(a) - misses(b) || a.length - b.length)
    .slice(0, MATCHES);
}

async function listFiles(folder: string): Promise<string[]> {
  await using git = await openScratchRepository(folder);
  if (!git) return walk(folder);
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
  return splitNames((await git.run(args)).bytes.toString());
}

/** Breadth first, so that the limits cut off the deepest. */
async function walk(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const [index, folder] of folders.entries()) {
    if (index >= WALKED_FOLDERS || files.length >= WALKED_FILES) break;
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch((error: unknown) => {
      if (hasCode(error, "EACCES", "EPERM", "ENOENT")) return [];
      throw error;
    });
    for (const entry of entries) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    }
  }
  return files;
}
