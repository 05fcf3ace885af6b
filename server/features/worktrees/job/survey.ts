// Sorts a working tree's files into those that can be made again and those that cannot. It compares bytes with blobs
// itself, since `git status` overlooks a file that is marked unchanged, and any difference that a filter hides.
import { closeSync, existsSync, lstatSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { stampOf, statsAt } from "../../../platform/files/stats.ts";
import type { SyncGit } from "../sync-git.ts";
import { inertGit } from "../sync-git.ts";
import { filesIn } from "./site.ts";

export const SUBMODULE = "160000";
const LINK = "120000";
const EXECUTABLE = "100755";

/** Ignored folders of these names hold only what a tool has fetched or built. `build` and `dist` may hold more. */
const REBUILDABLE =
  /^(node_modules|__pycache__|\.(pytest_cache|mypy_cache|ruff_cache|tox|next|nuxt|svelte-kit|turbo|parcel-cache|dart_tool))$/;

/** What Python's tools put in an environment. Someone may keep files of their own beside these, as in `env`. */
const OF_ENVIRONMENT = /^(bin|include|lib|lib64|man|share|pyvenv\.cfg|CACHEDIR\.TAG|\.lock|\.gitignore)$/;
/** Tools put this tag in their caches, as Cargo does in `target`. */
const CACHE_TAG = "CACHEDIR.TAG";

const buffer = Buffer.allocUnsafe(2 ** 20);

/** A file whose bytes are exactly those of a blob in the index. */
export interface StoredFile {
  name: string;
  id: string;
  size: number;
  mode: number;
  stamp: string;
}

/** All names are relative to the top. */
export interface Survey {
  stored: StoredFile[];
  /** Links that lead where the index says. */
  links: { name: string; target: string }[];
  rebuildable: string[];
  /** Those that are checked out. */
  submodules: { name: string; commit: string }[];
  /** Repositories and worktrees that merely lie inside. They are among `own` too. */
  nested: string[];
  /** What exists nowhere else. */
  own: string[];
  /** Deleted, staged, or given another mode. */
  changed: string[];
}

interface IndexEntry {
  mode: string;
  id: string;
  /** It is outside a sparse checkout. */
  isSkipped: boolean;
}

export function readIndex(git: SyncGit): Map<string, IndexEntry> {
  return new Map(
    git.names("ls-files", "-z", "--stage", "-t").map((line) => {
      const tab = line.indexOf("\t");
      const [tag, mode = "", id = ""] = line.slice(0, tab).split(" ");
      return [line.slice(tab + 1), { mode, id, isSkipped: tag === "S" }];
    }),
  );
}

export function survey(top: string): Survey {
  const git = inertGit(top);
  const index = readIndex(git);
  // What `git add -N` names is in no tree, so nothing would keep its blob.
  for (const name of git.names("diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules"))
    index.delete(name);
  const ignored = new Set(
    git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
  );
  const found: Survey = {
    stored: [],
    links: [],
    rebuildable: [],
    submodules: [],
    nested: [],
    own: [],
    changed: [],
  };

  function visit(name: string, isInIgnored: boolean): void {
    const path = join(top, name);
    // There are none if the name is not UTF-8.
    const stats = statsAt(path);
    const entry = index.get(name);
    if (stats?.isDirectory()) visitFolder(name, isInIgnored || ignored.has(`${name}/`));
    else if (stats?.isSymbolicLink() && entry?.mode === LINK && isBlob(entry.id, path))
      found.links.push({ name, target: readlinkSync(path) });
    else if (stats?.isFile() && entry && entry.mode !== LINK && isBlob(entry.id, path)) {
      found.stored.push({
        name,
        id: entry.id,
        size: stats.size,
        mode: stats.mode & 0o7777,
        stamp: stampOf(stats),
      });
      const usualMode = (entry.mode === EXECUTABLE ? 0o777 : 0o666) & ~process.umask();
      if ((stats.mode & 0o7777) !== usualMode) found.changed.push(name);
    } else found.own.push(name);
  }

  function visitFolder(name: string, isIgnored: boolean): void {
    const path = join(top, name);
    const entry = index.get(name);
    const children = readdirSync(path);
    if (children.includes(".git") && entry?.mode === SUBMODULE)
      found.submodules.push({ name, commit: entry.id });
    else if (children.includes(".git")) {
      found.nested.push(name);
      found.own.push(`${name}/`);
    } else {
      const dropped = new Set(isIgnored ? rebuildableIn(path, children) : []);
      if (dropped.has(".")) found.rebuildable.push(name);
      else
        for (const child of children) {
          if (dropped.has(child)) found.rebuildable.push(join(name, child));
          else visit(join(name, child), isIgnored);
        }
    }
  }

  for (const name of readdirSync(top)) if (name !== ".git") visit(name, false);
  const deleted = [...index].filter(([name, { isSkipped }]) => !isSkipped && !statsAt(join(top, name)));
  const staged = git.names(
    "diff-index",
    "-z",
    "--cached",
    "--name-only",
    "--ignore-submodules=none",
    "HEAD",
    "--",
  );
  found.changed = [...found.changed, ...deleted.map(([name]) => name), ...staged];
  return found;
}

/** The files that exist nowhere else, with those in submodules and nested repositories. */
export function ownFilesIn(top: string): string[] {
  const { own, nested, submodules } = survey(top);
  const within = (folder: string, list: (path: string) => string[]): string[] =>
    list(join(top, folder)).map((name) => join(folder, name));
  return [
    ...own.filter((name) => !name.endsWith("/")),
    ...nested.flatMap((name) => within(name, filesIn)),
    ...submodules.flatMap(({ name }) => within(name, ownFilesIn)),
  ];
}

/** Those of an ignored folder's children that a tool can make again, or "." for the whole folder. */
function rebuildableIn(folder: string, children: string[]): string[] {
  const name = basename(folder);
  const isCache = children.includes(CACHE_TAG);
  const isEnvironment = children.includes("pyvenv.cfg") && (isCache || /^\.?v?env$/.test(name));
  if (!isEnvironment) return (isCache || REBUILDABLE.test(name)) && !holdsRepository(folder) ? ["."] : [];
  const made = children.filter(
    (child) => OF_ENVIRONMENT.test(child) && !holdsRepository(join(folder, child)),
  );
  // Without its .gitignore, what stays might be committed.
  return made.length === children.length ? ["."] : made.filter((child) => child !== ".gitignore");
}

/** Someone may be working on a dependency that was cloned there. */
function holdsRepository(path: string): boolean {
  if (!statsAt(path)?.isDirectory()) return false;
  return [...new Bun.Glob("**/.git").scanSync({ cwd: path, dot: true, onlyFiles: false })].length > 0;
}

function isBlob(id: string, path: string): boolean {
  return blobIdOf(path, id.length === 40 ? "sha1" : "sha256") === id;
}

/** The id that git would give these very bytes, or this link. */
export function blobIdOf(path: string, algorithm: "sha1" | "sha256" = "sha256"): string {
  const stats = lstatSync(path);
  const hash = new Bun.CryptoHasher(algorithm).update(`blob ${stats.size}\0`);
  if (stats.isSymbolicLink()) return hash.update(readlinkSync(path)).digest("hex");
  const file = openSync(path, "r");
  for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer))
    hash.update(buffer.subarray(0, size));
  closeSync(file);
  return hash.digest("hex");
}

/** Given a `modules` folder of git's, the repositories of submodules at every depth. */
export function repositoriesIn(folder: string): string[] {
  if (!statsAt(folder)?.isDirectory()) return [];
  if (existsSync(join(folder, "HEAD"))) return [folder, ...repositoriesIn(join(folder, "modules"))];
  return readdirSync(folder).flatMap((name) => repositoriesIn(join(folder, name)));
}
