import { chmodSync, lstatSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Refusal } from "../../../shared/http/errors.ts";

/** Where everything of one relay lives. */
export interface Home {
  root: string;
  config: string;
  database: string;
  lock: string;
  agents: string;
  logs: string;
  backups: string;
  /** The records from which the relay detects a restored database. See `features/restore/record.ts`. */
  records: string;
  uploads: string;
  checkpoints: string;
  jobs: string;
  /** A folder for each provider. */
  providers: string;
  /** The built app and relay. */
  cache: string;
  /** The demo's repositories. It lies beside the home folder, whose own files are never shown or edited. */
  scratch: string;
  sockets: string;
  controlSocket: string;
}

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_SOCKET_FOLDER = 70;
/** The mode bit of a folder that everyone shares, such as `/tmp`. */
const STICKY = 0o1000;

export function expandTilde(path: string): string {
  return path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : path;
}

/** Finds the home folder, and makes it if it is new. */
export function openHome(path: string | undefined = process.env.BECKON_HOME): Home {
  const given = resolve(expandTilde(path || "~/.beckon"));
  mkdirSync(given, { recursive: true, mode: 0o700 });
  const root = realpathSync(given);
  if ((statSync(root).mode & 0o077) !== 0) makePrivate(root);
  const sockets = socketFolder(root);
  return {
    root,
    config: join(root, "config.json"),
    database: join(root, "beckon.db"),
    lock: join(root, "relay.lock"),
    agents: join(root, "agents"),
    logs: join(root, "logs"),
    backups: join(root, "backups"),
    records: join(root, "restore-records"),
    uploads: join(root, "uploads"),
    checkpoints: join(root, "checkpoints"),
    jobs: join(root, "jobs"),
    providers: join(root, "providers"),
    cache: join(root, "cache"),
    scratch: `${root}-scratch`,
    sockets,
    controlSocket: join(sockets, "control.sock"),
  };
}

function makePrivate(root: string): void {
  const { uid, mode } = statSync(root);
  const isShared = (mode & STICKY) !== 0;
  if (uid !== process.getuid?.() || isShared) {
    const remedy = "Set BECKON_HOME to a folder of your own.";
    throw new Refusal("forbidden", `Others can read ${root}, and it is not yours alone to close. ${remedy}`);
  }
  chmodSync(root, 0o700);
}

function socketFolder(root: string): string {
  const inside = join(root, "run");
  const fits = Buffer.byteLength(inside) <= LONGEST_SOCKET_FOLDER;
  // Not TMPDIR: a service and a terminal must agree on the path, and macOS makes that one long.
  const folder = fits ? inside : `/tmp/beckon-${Bun.SHA256.hash(root, "hex").slice(0, 16)}`;
  makeSocketFolder(folder);
  return folder;
}

/** Checks who owns the folder each time, because in `/tmp` another user may have taken its name. */
export function makeSocketFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) {
    throw new Refusal(
      "forbidden",
      `${folder} is not a folder of yours. Remove it, or set another BECKON_HOME.`,
    );
  }
  chmodSync(folder, 0o700);
}
