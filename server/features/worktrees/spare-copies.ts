// The set-up command may write over the work that a worktree comes back with, or that a fork brings. So that work is
// copied first, and put back afterwards.
import { constants, cpSync, existsSync, readlinkSync, rmSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { log } from "../../platform/config/log.ts";
import { destinationOf } from "../../platform/files/confine.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import { annexOf } from "./places.ts";

/** Files, and the folder in which a version of each now lies. */
export interface SetAside {
  names: string[];
  folder: string;
}

const EXACTLY = {
  recursive: true,
  preserveTimestamps: true,
  verbatimSymlinks: true,
  mode: constants.COPYFILE_FICLONE,
};

export function makeSpares(worktree: string, names: string[]): void {
  const { spares, spareList } = annexOf(worktree);
  if (existsSync(spareList)) return;
  rmSync(spares, { recursive: true, force: true });
  const stamps = names.flatMap((name) => {
    if (name.split("/").includes(".git")) return [];
    // There are none if the name is not UTF-8.
    const stats = statsAt(join(worktree, name));
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return [];
    cpSync(join(worktree, name), join(spares, name), EXACTLY);
    return [[name, stampOf(stats)]];
  });
  writeAtomically(spareList, JSON.stringify(stamps));
}

/**
 * `restored` has what stood in the place of the files that it put back, and `stranded` has the copies that it could not
 * put back. It is safe to repeat.
 */
export async function restoreSpares(worktree: string): Promise<{ restored: SetAside; stranded: SetAside }> {
  const { spares, spareList, replaced } = annexOf(worktree);
  const time = new Date().toISOString().replaceAll(":", "-");
  const restored: SetAside = { names: [], folder: join(replaced, time) };
  const stranded: SetAside = { names: [], folder: join(replaced, `${time}-kept`) };
  const stamps: [name: string, stamp: string][] = await Bun.file(spareList).json();
  for (const [name, stamp] of stamps) {
    const [spare, path] = [join(spares, name), join(worktree, name)];
    if (!statsAt(spare)) continue;
    try {
      if (stampOf(statsAt(path)) === stamp || (await isSame(spare, path))) continue;
      checkReachable(worktree, dirname(path));
      if (statsAt(path)) await move(path, join(restored.folder, name));
      await move(spare, path);
      restored.names.push(name);
    } catch (error) {
      log(`Could not put ${path} back`, error);
      await move(spare, join(stranded.folder, name));
      stranded.names.push(name);
    }
  }
  await rm(spareList);
  await rm(spares, { recursive: true, force: true });
  return { restored, stranded };
}

function checkReachable(worktree: string, folder: string): void {
  if (!existsSync(worktree)) throw new Error("The worktree has been deleted.");
  const { path, problem } = destinationOf(folder);
  if (problem || path !== folder) throw new Error("A link or a file has taken the place of its folder.");
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to);
}

async function isSame(a: string, b: string): Promise<boolean> {
  const both = [statsAt(a), statsAt(b)];
  if (both.every((stats) => stats?.isSymbolicLink())) return readlinkSync(a) === readlinkSync(b);
  const areFiles = both.every((stats) => stats?.isFile());
  return areFiles && (await Bun.spawn(["/usr/bin/cmp", "-s", a, b], { env: {} }).exited) === 0;
}
