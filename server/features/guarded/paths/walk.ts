import { readdir } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, Refusal } from "../../../../shared/http/errors.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { paced } from "../../../platform/pace.ts";
import { hasDotSegment, type PathClass } from "./classes.ts";
import { type FileKind, kindOf, type Project } from "./project.ts";

const MOST_ENTRIES = 300_000;
/** Git is asked about this many at once, and not once per folder. */
const BATCH_ENTRIES = 2000;
const PARALLEL_FOLDERS = 16;

export interface WalkEntry {
  path: string;
  kind: FileKind;
  pathClass: PathClass;
  /** 1 for what lies directly in the first folder. */
  depth: number;
}

type Child = Omit<WalkEntry, "pathClass">;
type Enter = (folder: WalkEntry) => boolean;

/** Everything under a folder, as a tree sorted by name. It follows no links, and enters only the folders that `enter` picks. */
export async function walk(project: Project, from: string, enter: Enter): Promise<WalkEntry[]> {
  const byFolder = new Map<string, WalkEntry[]>();
  for await (const entry of levelByLevel(project, from, enter))
    byFolder.getOrInsertComputed(dirname(entry.path), () => []).push(entry);

  function* under(folder: string): Generator<WalkEntry> {
    for (const entry of byFolder.get(folder) ?? []) {
      yield entry;
      if (entry.kind === "folder") yield* under(entry.path);
    }
  }
  return Array.fromAsync(paced(under(from)));
}

async function* levelByLevel(project: Project, from: string, enter: Enter): AsyncGenerator<WalkEntry> {
  if (project.gitProblem) throw new Refusal("conflict", project.gitProblem);
  const folders = [{ path: from, depth: 0 }];
  let total = 0;
  while (folders.length > 0) {
    let children: Child[] = [];
    while (folders.length > 0 && children.length < BATCH_ENTRIES)
      children = children.concat(...(await Promise.all(folders.splice(0, PARALLEL_FOLDERS).map(childrenOf))));
    total += children.length;
    if (total > MOST_ENTRIES)
      throw new Refusal("too_large", `${from} holds over ${MOST_ENTRIES} files. Work in a smaller folder.`);
    const classes = await project.classify(children.map(({ path }) => path));
    for await (const [index, child] of paced(children.entries())) {
      const entry = { ...child, pathClass: refined(project, child.path, classes[index] ?? "forbidden") };
      if (entry.kind === "folder" && entry.pathClass !== "forbidden" && enter(entry)) folders.push(entry);
      yield entry;
    }
  }
}

/** Approval to read a folder outside the project does not cover the dotfiles in it. */
function refined({ root }: Project, path: string, pathClass: PathClass): PathClass {
  return pathClass === "outside" && hasDotSegment(root, path) ? "dotfile" : pathClass;
}

async function childrenOf({ path, depth }: Pick<Child, "path" | "depth">): Promise<Child[]> {
  try {
    return (await readdir(path, { withFileTypes: true }))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((child) => ({ path: join(path, child.name), kind: kindOf(child), depth: depth + 1 }));
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES", "EPERM")) return [];
    throw error;
  }
}

/** The topmost ignored paths, relative to the root. */
export async function ignoredNow(project: Project): Promise<string[]> {
  if (!project.repository) return [];
  const ignored: string[] = [];
  const entries = levelByLevel(project, project.root, ({ pathClass }) => pathClass === "project");
  for await (const { path, pathClass } of entries)
    if (pathClass === "ignored") ignored.push(relative(project.root, path));
  return ignored;
}

export function nameIn({ root }: Project, path: string): string {
  return isInside(root, path) ? relative(root, path) : path;
}
