// Makes a worktree whole again in its annex, and then moves it back in one rename.
import {
  chmodSync,
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { statsAt } from "../../../platform/files/stats.ts";
import { unusedName } from "../branches.ts";
import { makeSpares } from "../spare-copies.ts";
import { inertGit } from "../sync-git.ts";
import { copyIncluded, findIncluded } from "./included.ts";
import { type Manifest, readManifest, writeManifest } from "./manifest.ts";
import { filesIn, removeTree, type Site } from "./site.ts";
import type { StoredFile } from "./survey.ts";

export async function bringBack(site: Site): Promise<void> {
  const { path, annex } = site;
  const manifest = readManifest(site);
  const isMissing = ({ name }: { name: string }): boolean => !statsAt(join(annex.files, name));
  console.log("Bringing back its files");
  if (site.order.setsUp && !manifest.kept) writeManifest(site, { ...manifest, kept: filesIn(annex.files) });
  await writeBlobs(site, manifest.stored.filter(isMissing));
  for (const { name, target } of manifest.links.filter(isMissing)) {
    mkdirSync(dirname(join(annex.files, name)), { recursive: true });
    symlinkSync(target, join(annex.files, name));
  }
  const { from, names } = findIncluded(site);
  const wasDropped = (name: string): boolean =>
    manifest.rebuildable.some((folder) => `${name}/`.startsWith(`${folder}/`));
  copyIncluded({ from, names: names.filter(wasDropped) }, annex.files);
  register(site, manifest);
  if (manifest.emptied.length > 0) writeFileSync(annex.unfinished, "");
  renameSync(annex.files, path);
}

/** Written from the blobs as they are. A checkout might convert line ends or run a filter, and so change bytes. */
async function writeBlobs(site: Site, files: StoredFile[]): Promise<void> {
  if (files.length === 0) return;
  const { program, cwd, env } = site.repository().launch;
  const stdin = Buffer.from(files.map(({ id }) => `${id}\n`).join(""));
  await using child = Bun.spawn([program, "cat-file", "--batch", "--buffer"], {
    cwd,
    env,
    stdin,
    stderr: "inherit",
  });
  const reader = child.stdout.getReader();
  let pending: Uint8Array = new Uint8Array();

  async function take(size: number, use: (bytes: Uint8Array) => void): Promise<void> {
    for (let left = size; left > 0; ) {
      if (pending.length === 0) pending = (await reader.read()).value ?? pending;
      if (pending.length === 0) return;
      const part = pending.subarray(0, left);
      use(part);
      pending = pending.subarray(part.length);
      left -= part.length;
    }
  }
  async function expect(text: string, name: string): Promise<void> {
    let read = "";
    await take(text.length, (bytes) => {
      read += Buffer.from(bytes).toString();
    });
    if (read !== text)
      throw new Error(
        `The repository no longer has ${name} as it was. The uncommitted work is in ${site.annex.files}.`,
      );
  }

  const draft = join(site.annex.folder, "blob");
  for (const { name, id, size, mode } of files) {
    await expect(`${id} blob ${size}\n`, name);
    removeTree(draft);
    const file = openSync(draft, "wx");
    await take(size, (bytes) => writeFileSync(file, bytes));
    closeSync(file);
    await expect("\n", name);
    chmodSync(draft, mode);
    mkdirSync(dirname(join(site.annex.files, name)), { recursive: true });
    renameSync(draft, join(site.annex.files, name));
  }
}

/** Puts git's folder for the worktree back, with HEAD detached, as the branch may have moved or been taken. */
function register(site: Site, { entry, head }: Manifest): void {
  const folder = join(site.git_dir, "worktrees", entry);
  const draft = join(site.git_dir, `beckon-draft-${site.id}`);
  site.unregister(site.path);
  if (existsSync(folder))
    throw new Error(`Another worktree is called ${entry}. Remove it with \`git worktree remove\`.`);
  removeTree(draft);
  cpSync(site.annex.git, draft, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  mkdirSync(dirname(folder), { recursive: true });
  renameSync(draft, folder);
  inertGit(folder, { GIT_DIR: folder }).text("update-ref", "--no-deref", "HEAD", head);
}

/** The last step, once the folder is back. Nothing of the annex is needed after it. */
export function rejoinBranch(site: Site): void {
  const { branch, head, kept } = readManifest(site);
  const git = inertGit(site.path);
  // The index remembers the files' old inodes. Until it is refreshed, git reads every file at every look.
  site.writer(site.path).ask("update-index", "-q", "--refresh");
  if (branch !== undefined && git.branch() === undefined && git.commitOf("HEAD") === head)
    attach(site, branch, head);
  // Not before, as the branch's new commits may have changed a kept file.
  if (kept) makeSpares(site.path, kept);
  git.text("update-ref", "-d", site.keepRef);
  site.discard(site.annex.manifest, site.annex.git);
}

function attach(site: Site, branch: string, head: string): void {
  const { notices } = site.report;
  const git = site.writer(site.path);
  const branches = site.branches();
  const now = branches.find(({ name, remote }) => name === branch && !remote);
  // Git carries uncommitted changes along, and refuses if it would have to overwrite one.
  const follow = (): boolean =>
    git.isAncestor(head, now?.commit ?? head) &&
    git.ask("switch", "--no-overwrite-ignore", "--no-guess", branch) !== undefined;
  if (now && !now.checkedOutAt && now.commit === head)
    git.text("symbolic-ref", "HEAD", `refs/heads/${branch}`);
  else if (now && !now.checkedOutAt && follow())
    notices.push(`${branch} has new commits, which are here now.`);
  else {
    const others = branches.filter((each) => now || !each.remote).map((each) => each.name);
    const name = unusedName(branch, others);
    git.text("branch", "--no-track", name, head);
    git.text("symbolic-ref", "HEAD", `refs/heads/${name}`);
    const cause = now?.checkedOutAt
      ? `is checked out in ${now.checkedOutAt}`
      : now
        ? "has moved"
        : "had been deleted";
    notices.push(
      `The branch ${branch} ${cause}, so the work goes on from where it was, on a new branch ${name}.`,
    );
  }
}
