// Finds a folder's files by name: by a part that the owner types, or by what a reply calls them.
import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, normalize, relative } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";
import { type Bounds, locate } from "../../platform/files/confine.ts";
import { splitNames } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";

const WALKED_FILES = 50_000;
const WALKED_FOLDERS = 5000;

/** A name such as `test` or `build` is more likely a word than a file somewhere below. */
const PLAIN_WORD = /^[^./A-Z]*$/;

/** Paths that hold every typed word, relative to the folder and best first. What git ignores is left out. */
export async function findPaths(bounds: Bounds, typed: string, limit: number): Promise<string[]> {
  const words = folded(typed).trim().split(/\s+/);
  const ranked = (await listFiles(bounds.folder))
    .filter((path) => words.every((word) => folded(path).includes(word)))
    .map((path) => ({ path, misses: Number(!folded(basename(path)).startsWith(words.at(-1) ?? "")) }))
    .sort((a, b) => a.misses - b.misses || a.path.length - b.path.length);
  return firstPresent(
    bounds,
    ranked.map(({ path }) => path),
    limit,
  );
}

/** For each name, the file at that path, or else up to two whose paths end in it. */
export async function resolveMentions(bounds: Bounds, names: string[]): Promise<string[][]> {
  const exact = names.map((name) => fileAt(bounds, name));
  const isSought = (name: string, index: number): boolean => !exact[index] && !PLAIN_WORD.test(name);
  const files = names.some(isSought) ? await listFiles(bounds.folder) : [];
  const byName = Map.groupBy(files, (path) => basename(path));
  return names.map((name, index) => {
    if (!isSought(name, index)) return exact[index] ? [relative(bounds.folder, exact[index])] : [];
    const endings = (byName.get(basename(name)) ?? []).filter((path) =>
      join(bounds.folder, path).endsWith(`/${normalize(name)}`),
    );
    return firstPresent(bounds, endings, 2);
  });
}

/** The real path, if it is a file that the owner may read here. */
export function fileAt(bounds: Bounds, path: string): string | undefined {
  const location = locate(bounds, path);
  return location.found === "inside" && statSync(location.path).isFile() ? location.path : undefined;
}

/** Git still lists a file that has been deleted. */
function firstPresent(bounds: Bounds, paths: string[], limit: number): string[] {
  const present = paths.values().filter((path) => fileAt(bounds, `./${path}`));
  return present.take(limit).toArray();
}

/** A Mac may store an accent as a character of its own. */
function folded(text: string): string {
  return text.normalize().toLowerCase();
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
