// Frees the disk that a worktree takes. Its folder is moved into the annex in one rename, and only then thinned of
// what git or a tool can make again. So whatever this code does not understand is kept as it is.
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside, realPathOf } from "../../../platform/files/confine.ts";
import { stampOf, statsAt } from "../../../platform/files/stats.ts";
import { unfinishedIn } from "../../../platform/git/unfinished.ts";
import type { SyncGit } from "../sync-git.ts";
import { inertGit } from "../sync-git.ts";
import { clearDeleted } from "./deleted-by-hand.ts";
import { findIncluded } from "./included.ts";
import { countLoose, leftBehind, unpushedIn } from "./loose-commits.ts";
import { type Manifest, readManifest, writeManifest } from "./manifest.ts";
import { filesIn, removeIfEmpty, removeTree, type Site } from "./site.ts";
import { blobIdOf, repositoriesIn, type Survey, survey } from "./survey.ts";

const NAMED_FILES = 12;
const MOST_PARENTS = 200;
const BECKON = ["-c", "user.name=Beckon", "-c", "user.email=beckon@localhost"];

export function putAway(site: Site): void {
  const { path, annex, report } = site;
  removeIfEmpty(path);
  if (existsSync(path)) moveToAnnex(site);
  else if (!existsSync(annex.files)) clearDeleted(site);
  site.unregister(path);
  const manifest = existsSync(annex.files) ? readManifest(site) : undefined;
  if (manifest) {
    Object.assign(report, { branch: manifest.branch, head: manifest.head, unsaved: manifest.unsaved });
    thin(annex.files, manifest);
  }
  const hasReplaced = reportReplaced(site);
  if (!hasReplaced && !(manifest && holdsWork(annex.files, manifest))) removeAll(site);
}

/** An edit that someone made during set-up cannot be told from what the command wrote, so all of it counts as work. */
function reportReplaced({ annex, report }: Site): boolean {
  const names = filesIn(annex.replaced).map((name) => join(basename(annex.replaced), name));
  if (names.length === 0) return false;
  const { files = [], fileCount = 0, commitCount = 0 } = report.unsaved ?? {};
  report.unsaved = {
    files: [...files, ...names].slice(0, NAMED_FILES),
    fileCount: fileCount + names.length,
    commitCount,
  };
  return true;
}

/** Destroys the folder and all that was kept of it. The branch stays. */
export function removeAll(site: Site): void {
  const { path, annex } = site;
  site.discard(path, annex.files);
  for (const place of [path, annex.draft]) site.unregister(place);
  if (existsSync(site.git_dir)) site.repository().text("update-ref", "-d", site.keepRef);
  for (const name of existsSync(annex.folder) ? readdirSync(annex.folder) : []) {
    // The record goes last, so that a relay which has forgotten the annex still finds it.
    if (name !== basename(annex.record)) removeTree(join(annex.folder, name));
  }
  removeTree(annex.folder);
  site.report.unsaved = undefined;
}

function moveToAnnex(site: Site): void {
  const { path, annex, report } = site;
  if (existsSync(annex.files))
    throw new Error("The folder was made again by someone else, while its work was put away. Move it aside.");
  site.repository();
  const [entry] = site.entriesFor(path);
  // After a `git init` there, its files would be compared with the blobs of another repository.
  if (!entry || !statsAt(join(path, ".git"))?.isFile() || inertGit(path).ownFolder() !== realPathOf(entry))
    throw new Error(
      "Git no longer knows the folder as a worktree. Save what you need from it, then remove it.",
    );
  const git = inertGit(path);
  const head = git.commitOf("HEAD");
  if (!head) throw new Error("Its branch has no commit yet. Commit there, or switch to another branch.");

  const found = survey(path);
  const emptied = disposableSubmodules(site, found, entry);
  const copies = unchangedCopies(site, found.own);
  const keptSubmodules = emptied ? [] : found.submodules.map(({ name }) => `${name}/`);
  const own = [...found.own.filter((name) => !copies.has(name)), ...keptSubmodules];
  const names = [...new Set([...found.changed, ...own])];
  if (!emptied && keptSubmodules.length === 0) names.push("(a submodule's history)");
  const tips = [head, ...leftBehind(git)];
  const unsaved = {
    files: names.slice(0, NAMED_FILES),
    fileCount: names.length,
    commitCount: countLoose(git, tips),
  };
  report.unsaved = unsaved;
  checkCanMove(git, entry, found);

  // First, since on a full disk nothing below could be written.
  for (const name of found.rebuildable) removeTree(join(path, name));
  const { stored, links, rebuildable } = found;
  // If a job was killed just after it brought the worktree back, HEAD is still detached.
  const earlier = existsSync(annex.manifest) ? readManifest(site) : undefined;
  const branch = git.branch() ?? (earlier?.head === head ? earlier.branch : undefined);
  const manifest: Manifest = {
    ...{ stored, links, rebuildable, branch, head, unsaved },
    ...{ entry: basename(entry), emptied: emptied ?? [], copies: [...copies] },
  };
  keepObjects(site, git, tips);
  site.discard(annex.git);
  const filter = (each: string): boolean => !(emptied && each === join(entry, "modules"));
  cpSync(entry, annex.git, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter });
  writeManifest(site, manifest);
  renameSync(path, annex.files);
}

function checkCanMove(git: SyncGit, entry: string, { nested }: Survey): void {
  const operation = unfinishedIn(entry)?.operation ?? (git.text("ls-files", "--unmerged") && "merge");
  if (operation) throw new Error(`A ${operation} is in progress there. Finish or abort it.`);
  if (existsSync(join(entry, "locked"))) throw new Error("It is locked. Run `git worktree unlock` on it.");
  if (existsSync(join(entry, "index.lock")))
    throw new Error(`Git is at work there. If it is not, delete ${join(entry, "index.lock")}.`);
  if (repositoriesIn(join(entry, "modules")).some((each) => existsSync(join(each, "worktrees"))))
    throw new Error("One of its submodules has a worktree of its own. Remove that one first.");
  const inner = nested.find((name) => statsAt(join(git.launch.cwd, name, ".git"))?.isFile());
  if (inner) throw new Error(`Another worktree lies inside it, at ${inner}. Move or remove that one.`);
}

/** One ref holds the index, HEAD and the commits in HEAD's log, as the worktree itself did until now. */
function keepObjects({ keepRef }: Site, git: SyncGit, tips: string[]): void {
  const logged =
    git.ask("rev-list", "--walk-reflogs", `--max-count=${MOST_PARENTS}`, "HEAD", "--")?.split("\n") ?? [];
  const parents = [...new Set([...tips, ...logged])].filter(Boolean).flatMap((commit) => ["-p", commit]);
  const tree = git.line("write-tree");
  git.text(
    "update-ref",
    keepRef,
    git.line(...BECKON, "commit-tree", ...parents, "-m", "Put away by Beckon", tree),
  );
}

function unchangedCopies(site: Site, own: string[]): Set<string> {
  if (own.length === 0) return new Set();
  const { from, names } = findIncluded(site);
  const included = new Set(names);
  const isSame = (name: string): boolean => {
    const [here, there] = [join(site.path, name), join(from, name)];
    return statsAt(here)?.mode === statsAt(there)?.mode && blobIdOf(here) === blobIdOf(there);
  };
  return new Set(own.filter((name) => included.has(name) && isSame(name)));
}

/** The submodules, if none has anything of its own. Otherwise undefined, and all are kept whole with their history. */
function disposableSubmodules(site: Site, top: Survey, entry: string): string[] | undefined {
  const modules = join(realPathOf(entry) ?? entry, "modules");
  const unvisited = new Set(repositoriesIn(modules));

  function areDisposable(within: string, { submodules }: Survey): boolean {
    return submodules.every(({ name, commit }) => {
      const folder = join(site.path, within, name);
      const git = inertGit(folder);
      if (git.commitOf("HEAD") !== commit || !isInside(modules, git.ownFolder())) return false;
      unvisited.delete(git.ownFolder());
      const found = survey(folder);
      const original = join(site.source, within, name);
      const copy = existsSync(join(original, ".git")) ? inertGit(original) : undefined;
      return (
        found.own.length + found.changed.length === 0 &&
        unpushedIn(git).every((each) => copy?.commitOf(each)) &&
        areDisposable(join(within, name), found)
      );
    });
  }
  return areDisposable("", top) && unvisited.size === 0 ? top.submodules.map(({ name }) => name) : undefined;
}

/** A file that has been touched since it was compared stays. */
function thin(top: string, { stored, links, emptied }: Manifest): void {
  const same = stored.filter(({ name, stamp }) => stampOf(statsAt(join(top, name))) === stamp);
  const folders = new Set<string>();
  for (const { name } of [
    ...same,
    ...links.filter((link) => statsAt(join(top, link.name))?.isSymbolicLink()),
  ]) {
    rmSync(join(top, name), { force: true });
    for (let folder = dirname(name); folder !== "."; folder = dirname(folder)) folders.add(folder);
  }
  for (const name of emptied) {
    removeTree(join(top, name));
    mkdirSync(join(top, name), { recursive: true });
  }
  const usualMode = statsAt(top)?.mode;
  for (const folder of [...folders].sort().reverse())
    if (statsAt(join(top, folder))?.mode === usualMode) removeIfEmpty(join(top, folder));
}

/** Looks at what is really left too, in case something wrote there while it was being surveyed. */
function holdsWork(top: string, { unsaved, copies }: Manifest): boolean {
  if (unsaved.fileCount + unsaved.commitCount > 0) return true;
  const expected = new Set([".git", ...copies]);
  return filesIn(top).some((name) => !expected.has(name));
}
