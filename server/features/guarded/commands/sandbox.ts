// Turns what a command may reach into bubblewrap's arguments.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { baseEnvironment } from "../../../agents/providers/environment.ts";
import { isInside, realPathOf } from "../../../platform/files/confine.ts";
import { ISOLATION } from "../../../platform/processes/bubblewrap.ts";
import { searchPath } from "../../../platform/processes/programs.ts";
import type { CallContext } from "../call-context.ts";
import { kindAt } from "../paths/project.ts";
import type { ProcessSpec } from "./process.ts";
import { NETWORK, SYSTEM, toolchainOf } from "./toolchain.ts";

/** A deeper mount covers a shallower one, whatever their order in the list. */
export type Mount =
  /** If `from` is given, that folder is mounted at `path`. */
  | { access: "read" | "write"; path: string; from?: string }
  /** It shows as an empty file or folder. */
  | { access: "mask"; path: string }
  /** An empty, writable folder, which is discarded when the command ends. */
  | { access: "scratch"; path: string };

export interface SandboxAccess {
  mounts: Mount[];
  network: boolean;
}

/** Where the sandbox sees a cache that is kept for the project, so that compilers need not start from nothing. */
const CACHE = "/var/cache/beckon";

const INHERITED = /^(HOME|USER|LOGNAME|TZ|LANG|LC_[A-Z]+)$/;
const FOR_NETWORK = /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;

export function commandEnvironment(project: string, network: boolean): Record<string, string> {
  const kept = Object.entries(baseEnvironment()).filter(
    ([name]) => INHERITED.test(name) || (network && FOR_NETWORK.test(name)),
  );
  return { ...Object.fromEntries(kept), PATH: searchPath(project).join(":"), CI: "1", NO_COLOR: "1" };
}

/** Wraps a command in bubblewrap. Returns it unchanged if there is no sandbox. */
export function confined(
  command: ProcessSpec,
  { mounts, network }: SandboxAccess,
  context: CallContext,
): ProcessSpec {
  const { sandbox, project, scratch } = context;
  if (!sandbox.works) return command;
  const [program = ""] = command.argv;
  const home = command.env.HOME ?? "/tmp";
  const cache = join(scratch, "cache", basename(program));
  const emptyFile = join(scratch, "empty");
  mkdirSync(cache, { recursive: true });
  writeFileSync(emptyFile, "");

  const certificates = [command.env.SSL_CERT_FILE, command.env.SSL_CERT_DIR, command.env.NODE_EXTRA_CA_CERTS];
  const machine = [
    ...SYSTEM,
    ...toolchainOf(program, project.root),
    ...(network ? [...NETWORK, ...certificates.flatMap((path) => path ?? [])] : []),
  ];
  const wanted: Mount[] = [
    ...topmost(machine).map((path): Mount => ({ access: "read", path })),
    { access: "write", path: CACHE, from: cache },
    ...mounts,
  ];
  const layers = withoutForbidden(wanted, project.forbidden).sort((a, b) => a.path.length - b.path.length);
  const maskedFolders = layers.filter(({ access, path }) => access === "mask" && kindAt(path) === "folder");

  const options = [
    ...ISOLATION,
    ...(network ? ["--share-net"] : []),
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", home],
    ...layers.flatMap((mount) => argumentsOf(mount, emptyFile)),
    // These become read-only last, because bubblewrap must first create the mount points inside them.
    ...maskedFolders.flatMap(({ path }) => ["--remount-ro", path]),
    ...["--setenv", "XDG_CACHE_HOME", CACHE],
    ...["--dir", command.cwd, "--chdir", command.cwd],
  ];
  return { ...command, argv: [sandbox.program, ...options, "--", ...command.argv], cwd: "/" };
}

export function topmost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && isInside(other, path)));
}

/** Drops mounts of forbidden paths, and masks those paths wherever another mount would expose them. */
function withoutForbidden(mounts: Mount[], forbidden: string[]): Mount[] {
  const forbiddenPaths = topmost(forbidden).filter((path) => ["file", "folder"].includes(kindAt(path)));
  return mounts.flatMap((mount): Mount[] => {
    if (mount.access === "mask" || mount.access === "scratch" || mount.from) return [mount];
    const real = realPathOf(mount.path);
    if (!real || forbiddenPaths.some((each) => isInside(each, real))) return [];
    const shown = forbiddenPaths
      .filter((each) => isInside(real, each))
      .map((each) => mount.path + each.slice(real.length));
    const isMasked = (path: string): boolean =>
      mounts.some(
        (each) => each.access === "mask" && isInside(mount.path, each.path) && isInside(each.path, path),
      );
    return [
      mount,
      ...shown.filter((path) => !isMasked(path)).map((path): Mount => ({ access: "mask", path })),
    ];
  });
}

function argumentsOf(mount: Mount, emptyFile: string): string[] {
  const { access, path } = mount;
  if (access === "scratch") return ["--tmpfs", path];
  if (access === "mask")
    return kindAt(path) === "folder" ? ["--tmpfs", path] : ["--ro-bind", emptyFile, path];
  return [access === "write" ? "--bind" : "--ro-bind", mount.from ?? path, path];
}
