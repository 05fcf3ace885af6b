// Resolves and classifies paths in a conversation's folder. Each call opens it anew.
import { lstatSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { hasCode, messageOf, Refusal } from "../../../../shared/http/errors.ts";
import { isPulledIntoSettings } from "../../../agents/providers/folder-trust.ts";
import { expandTilde } from "../../../platform/config/home.ts";
import { log } from "../../../platform/config/log.ts";
import { destinationOf, isInside, realPathOf } from "../../../platform/files/confine.ts";
import { splitNames } from "../../../platform/git/git.ts";
import { checkIgnore } from "../../../platform/git/ignore-rules.ts";
import { findRepository, type Repository } from "../../../platform/git/repository.ts";
import { paced } from "../../../platform/pace.ts";
import {
  classOf,
  hasDotSegment,
  isManifest,
  type Layout,
  type PathClass,
  READ_TOUCH,
  type Reachable,
  WRITE_TOUCH,
} from "./classes.ts";

/** A path that an agent named, with the touches that reading or writing it would count as. */
export interface ResolvedPath {
  /** Absolute, with links unresolved. */
  given: string;
  real: string;
  /** The real path as cards and results show it: relative to the root if it is inside the project. */
  shown: string;
  reads: Touch[];
  writes: Touch[];
}

export interface Project extends Layout {
  /** Why git cannot tell what is ignored. Every path then counts as ignored. */
  gitProblem?: string;
  repository?: Repository;
  /** Resolves a path that an agent named. Refuses a forbidden path, a broken link and invisible characters. */
  locate(path: string): Promise<ResolvedPath>;
  /** Classifies absolute paths that came from a listing or from git. It follows no links. */
  classify(paths: string[]): Promise<PathClass[]>;
}

export interface ProjectFacts {
  root: string;
  forbidden: string[];
  /** The declared build outputs, relative to the root. */
  outputs: string[];
  /** The paths that were ignored when the conversation began, relative to the root. */
  everIgnored: string[];
}

const FORBIDDEN = "is Beckon's own data or a tool's definition, which no tool can reach. Do not try again.";
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;

export async function openProject(facts: ProjectFacts): Promise<Project> {
  const { root, forbidden } = facts;
  const everIgnored = new Set(facts.everIgnored.map((name) => join(root, name)));
  const { repository, gitProblem } = await tryRepository(root);
  const layout: Layout = { root, forbidden, outputs: await untrackedOutputs(facts, repository) };
  if (classOf(layout, root, false) === "forbidden") throw new Refusal("forbidden", `${root} ${FORBIDDEN}`);

  function wasIgnored(path: string): boolean {
    return path !== root && (everIgnored.has(path) || wasIgnored(dirname(path)));
  }

  async function classify(paths: string[]): Promise<PathClass[]> {
    const asked = new Map<string, string>();
    const realPaths = new Map<string, string | undefined>();
    const realOf = (folder: string): string | undefined => realPaths.getOrInsertComputed(folder, realPathOf);
    for await (const path of paced(paths))
      if (path !== root && isInside(root, path)) asked.set(path, beforeAnyLink(root, path, realOf));
    const matched = repository && (await checkIgnore(repository.git, root, [...asked.values()]));

    function isIgnored(path: string): boolean {
      const name = asked.get(path);
      return name !== undefined && (Boolean(gitProblem) || matched?.has(name) || wasIgnored(path));
    }
    return Array.fromAsync(paced(paths), (path) => classOf(layout, path, isIgnored(path)));
  }

  async function locate(path: string): Promise<ResolvedPath> {
    if (INVISIBLE.test(path)) {
      throw new Refusal("invalid_input", "That path has a control or invisible character. Use a plain name.");
    }
    const given = resolve(root, expandTilde(path));
    const real = classOf(layout, given, false) === "forbidden" ? given : leadsTo(given);
    const found = await classify([given, real]);
    const classes = found.filter((each): each is Reachable => each !== "forbidden");
    if (classes.length < found.length) throw new Refusal("forbidden", `${path} ${FORBIDDEN}`);
    if (classes.includes("outside") && hasDotSegment(root, real)) classes.push("dotfile");
    const decidesWhatRuns = [given, real].some(isManifest) || isPulledIntoSettings(root, real);
    const manifest: Touch[] = decidesWhatRuns ? ["writeManifests"] : [];
    return {
      given,
      real,
      shown: isInside(root, real) ? relative(root, real) || "." : real,
      reads: [...new Set(classes.map((each) => READ_TOUCH[each]))],
      writes: [...new Set([...classes.map((each) => WRITE_TOUCH[each]), ...manifest])],
    };
  }

  return { ...layout, repository, gitProblem, locate, classify };
}

async function tryRepository(root: string): Promise<Pick<Project, "repository" | "gitProblem">> {
  try {
    return { repository: await findRepository(root) };
  } catch (error) {
    log(`Git cannot read ${root}`, messageOf(error));
    return { gitProblem: messageOf(error) };
  }
}

/**
 * The declared outputs that count as such. One that holds tracked files is source, whatever a tool calls it,
 * and one behind a link could be anywhere.
 */
async function untrackedOutputs({ root, outputs }: ProjectFacts, repository?: Repository): Promise<string[]> {
  const present = outputs.filter((name) => kindAt(join(root, name)) !== "nothing");
  const args = ["ls-files", "-z", "--", ...present];
  const tracked = present.length > 0 && repository ? splitNames(await repository.git.text(args)) : [];
  return outputs
    .filter((name) => !tracked.some((file) => isInside(name, file)))
    .map((name) => join(root, name))
    .filter((path) => beforeAnyLink(root, path) === path && ["folder", "nothing"].includes(kindAt(path)));
}

export type FileKind = "file" | "folder" | "link" | "special" | "nothing";

export function kindOf(entry: {
  isFile(): boolean;
  isDirectory(): boolean;
  isSymbolicLink(): boolean;
}): FileKind {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "folder";
  return entry.isSymbolicLink() ? "link" : "special";
}

export function kindAt(path: string): FileKind {
  try {
    return kindOf(lstatSync(path));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP", "EACCES")) return "nothing";
    throw error;
  }
}

function leadsTo(given: string): string {
  const { path, problem } = destinationOf(given);
  if (problem !== "broken link") return path;
  throw new Refusal("invalid_input", `${path} is a link that leads nowhere. Use another path.`);
}

/** Cuts a path at its first link, because `git check-ignore` refuses a path that goes through one. */
function beforeAnyLink(root: string, path: string, realOf = realPathOf): string {
  const parent = dirname(path);
  if (parent === root || realOf(parent) === parent) return path;
  const above = beforeAnyLink(root, parent, realOf);
  return above !== parent || kindAt(parent) === "link" ? above : path;
}
