// A command that writes source files runs on a copy of the project, because mounts cannot express a rule such
// as "no new dotfiles". The copy is then compared with the original.
import { constants, readdirSync } from "node:fs";
import { copyFile, mkdir, mkdtempDisposable, readlink, stat, symlink } from "node:fs/promises";
import { join, relative } from "node:path";
import { Refusal } from "../../../../shared/http/errors.ts";
import type { CallContext } from "../call-context.ts";
import type { FileChange } from "../changes.ts";
import { kindOf } from "../paths/project.ts";
import { hashOf, LARGEST_FILE_BYTES, readRegular } from "../paths/regular-file.ts";
import type { WalkEntry } from "../paths/walk.ts";

const MOST_CHANGES = 1000;

export interface WorkingCopy extends AsyncDisposable {
  folder: string;
  /** How the copy's regular files have changed. It skips `mounted`, the paths that were mounted over the copy. */
  changes(mounted: string[]): Promise<FileChange[]>;
}

export async function copyProject(
  entries: WalkEntry[],
  { project, scratch }: CallContext,
): Promise<WorkingCopy> {
  await mkdir(scratch, { recursive: true });
  const { path: folder, remove: dispose } = await mkdtempDisposable(join(scratch, "copy-"));
  const inCopy = (path: string): string => join(folder, relative(project.root, path));
  const originals = new Map<string, string>();

  async function hashAt(path: string): Promise<string> {
    const { size, mtimeMs } = await stat(path);
    return size > LARGEST_FILE_BYTES ? `${size} bytes at ${mtimeMs}` : hashOf(readRegular(path));
  }

  async function copy({ path, kind }: WalkEntry): Promise<void> {
    if (kind === "folder") await mkdir(inCopy(path));
    if (kind === "link") await symlink(await readlink(path), inCopy(path));
    if (kind !== "file") return;
    await copyFile(path, inCopy(path), constants.COPYFILE_FICLONE);
    originals.set(path, await hashAt(inCopy(path)));
  }

  /** Regular files only. A link that the command made is neither followed nor copied back. */
  function filesUnder(path: string, mounted: string[]): string[] {
    return readdirSync(inCopy(path), { withFileTypes: true }).flatMap((child) => {
      const childPath = join(path, child.name);
      if (mounted.includes(childPath)) return [];
      if (kindOf(child) === "folder") return filesUnder(childPath, mounted);
      return kindOf(child) === "file" ? [childPath] : [];
    });
  }

  async function changes(mounted: string[]): Promise<FileChange[]> {
    const present = new Set(filesUnder(project.root, mounted));
    const found: FileChange[] = [];
    for (const [path, basedOn] of originals) {
      if (!present.has(path) && !mounted.includes(path)) found.push({ path, basedOn });
    }
    for (const path of present) {
      const basedOn = originals.get(path) ?? hashOf(undefined);
      if (basedOn === (await hashAt(inCopy(path)))) continue;
      found.push({ path, basedOn, content: readRegular(inCopy(path), path)?.toString("base64") });
      if (found.length > MOST_CHANGES) {
        throw new Refusal(
          "too_large",
          `It changed over ${MOST_CHANGES} files, so none was kept. Name fewer.`,
        );
      }
    }
    return found;
  }

  try {
    for (const entry of entries) await copy(entry);
  } catch (error) {
    await dispose();
    throw error;
  }
  return { folder, changes, [Symbol.asyncDispose]: dispose };
}
