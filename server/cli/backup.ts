import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { hasCode, messageOf, Refusal } from "../../shared/http/errors.ts";
import { copyHomeFiles } from "../features/restore/home-files.ts";
import { expandTilde, openHome } from "../platform/config/home.ts";
import { openToRead, writeBackup } from "../platform/store/database.ts";

export async function run(args: string[]): Promise<void> {
  const options = { all: { type: "boolean", default: false } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length > 1) throw new Refusal("invalid_input", "Give one file or folder to copy to.");
  const home = openHome();
  const [given = `${home.backups}/`] = positionals;
  const place = resolve(expandTilde(given));
  const isFolder = given.endsWith("/") || statSync(place, { throwIfNoEntry: false })?.isDirectory();
  const target = isFolder ? join(place, `beckon-${timeStamp()}${values.all ? "" : ".db"}`) : place;
  if (existsSync(target)) throw new Refusal("conflict", `${target} exists already. Give another name.`);

  using db = openToRead(home.database);
  const draft = `${target}.${process.pid}.partial`;
  try {
    if (values.all) {
      writeBackup(db, join(draft, basename(home.database)));
      copyHomeFiles(home.root, draft);
      renameSync(draft, target);
    } else writeBackup(db, target);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft, { recursive: true });
    if (hasCode(error, "SQLITE_CORRUPT", "SQLITE_NOTADB")) throw error;
    const remedy = "Give a place with room that you may write to, or run `beckon doctor`.";
    throw new Refusal("conflict", `No copy was written to ${target}: ${messageOf(error)}. ${remedy}`);
  }
  console.log(target);
}

/** The present time, as part of a file's name. */
export function timeStamp(): string {
  return new Date().toISOString().replace(/[:.]/g, "-");
}
