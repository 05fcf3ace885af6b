import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { hasCode, messageOf, Refusal } from "../../shared/errors.ts";
import { expandTilde, openHome } from "../config/home.ts";
import { openToRead, writeBackup } from "../store/database.ts";

export async function run(args: string[]): Promise<void> {
  const { positionals } = parseArgs({ args, allowPositionals: true });
  if (positionals.length > 1) throw new Refusal("invalid_input", "Give one file or folder to copy to.");
  const home = openHome();
  const [given = `${home.backups}/`] = positionals;
  const place = resolve(expandTilde(given));
  const isFolder = given.endsWith("/") || statSync(place, { throwIfNoEntry: false })?.isDirectory();
  const target = isFolder
    ? join(place, `beckon-${new Date().toISOString().replace(/[:.]/g, "-")}.db`)
    : place;
  if (existsSync(target)) throw new Refusal("conflict", `${target} exists already. Give another name.`);

  using db = openToRead(home.database);
  try {
    writeBackup(db, target);
  } catch (error) {
    if (hasCode(error, "SQLITE_CORRUPT", "SQLITE_NOTADB")) throw error;
    const remedy = "Give a place with room that you may write to, or run `beckon doctor`.";
    throw new Refusal("conflict", `No copy was written to ${target}: ${messageOf(error)}. ${remedy}`);
  }
  console.log(target);
}
