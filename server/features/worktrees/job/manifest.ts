import { readFileSync } from "node:fs";
import type { UnsavedWork } from "../../../../shared/features/worktrees.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import type { Site } from "./site.ts";
import type { Survey } from "./survey.ts";

/** How to make a worktree whole again from the files that were kept of it. It is written before any is deleted. */
export interface Manifest extends Pick<Survey, "stored" | "links" | "rebuildable"> {
  /** Left out if HEAD was detached. */
  branch?: string;
  head: string;
  /** The name of git's folder for it. Its `.git` file, and those of its submodules, lead there. */
  entry: string;
  /** Submodules that had nothing of their own, and are cloned again. */
  emptied: string[];
  /** Files that are the same as in the owner's working tree, from which they were copied. */
  copies: string[];
  unsaved: UnsavedWork;
  /** The files that were kept. It is noted on return, before the others join them. */
  kept?: string[];
}

export function readManifest({ annex }: Site): Manifest {
  return JSON.parse(readFileSync(annex.manifest, "utf8"));
}

export function writeManifest({ annex }: Site, manifest: Manifest): void {
  writeAtomically(annex.manifest, JSON.stringify(manifest));
}
