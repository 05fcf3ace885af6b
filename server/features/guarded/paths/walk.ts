import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { hasCode, Refusal } from "../../../../shared/http/errors.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { hasDotSegment, type PathClass } from "./classes.ts";
import { type FileKind, kindOf, type Project } from "./project.ts";

const MOST_ENTRIES = 300_000;

export interface WalkEntry {
  path: string;
  kind: FileKind;
  pathClass: PathClass;
  /** 1 for what lies directly in the first folder. */
  depth: number;
}

/** Everything under a folder, sorted. It follows no links, and enters only the folders that `enter` picks. */
export async function walk(
  project: Project,
  from: string,
  enter: (folder: WalkEntry) => boolean,
): Promise<WalkEntry[]> {
  if (project.gitProblem) throw new Refusal("conflict", project.gitProblem);
  const entries: WalkEntry[] = [];
  let folders = [from];
  // One level at a time, so that git is asked once per level and not once per folder.
  for (let depth = 1; folders.length > 0; depth++) {
    const children = (await Promise.all(folders.map(childrenOf))).flat();
    if (entries.length + children.length > MOST_ENTRIES) {
      throw new Refusal("too_large", `${from} holds over ${MOST_ENTRIES} files. Work in a smaller folder.`);
    }
    const classes = await project.classify(children.map(({ path }) => path));
    folders = [];
    for (const [index, child] of children.entries()) {
      const entry = {
        ...child,
        depth,
        pathClass: refined(project, child.path, classes[index] ?? "forbidden"),
      };
      entries.push(entry);
      if (entry.kind === "folder" && entry.pathClass !== "forbidden" && enter(entry))
        folders.push(entry.path);
    }
  }
  return entries.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Approval to read a folder outside the project does not cover the dotfiles in it. */
function refined({ root }: Project, path: string, pathClass: PathClass): PathClass {
  return pathClass === "outside" && hasDotSegment(root, path) ? "dotfile" : pathClass;
}

async function childrenOf(folder: string): Promise<{ path: string; kind: FileKind }[]> {
  try {
    const children = await readdir(folder, { withFileTypes: true });
    return children.map((child) => ({ path: join(folder, child.name), kind: kindOf(child) }));
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES", "EPERM")) return [];
    throw error;
  }
}

/** The topmost ignored paths, relative to the root. */
export async function ignoredNow(project: Project): Promise<string[]> {
  if (!project.repository) return [];
  const entries = await walk(project, project.root, ({ pathClass }) => pathClass === "project");
  return entries
    .filter(({ pathClass }) => pathClass === "ignored")
    .map(({ path }) => relative(project.root, path));
}

export function nameIn({ root }: Project, path: string): string {
  return isInside(root, path) ? relative(root, path) : path;
}
