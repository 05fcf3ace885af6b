// The system paths that a program needs in order to run in a sandbox whose root is empty.
import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hasCode } from "../../../../shared/http/errors.ts";
import { realPathOf } from "../../../platform/files/confine.ts";
import { findProgram } from "../../../platform/processes/programs.ts";

export const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"],
  ...["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime"].map((name) => `/etc/${name}`),
  ...["passwd", "group", "hosts", "nsswitch.conf", "os-release"].map((name) => `/etc/${name}`),
];

export const NETWORK = [
  "resolv.conf",
  "ssl/certs",
  "ssl/cert.pem",
  "ca-certificates",
  "pki/tls/certs",
  "pki/ca-trust",
].map((name) => `/etc/${name}`);

/** Only these parts of an installation are mounted, because `~/.cargo` and `~/.local` also hold credentials. */
const INSTALLED = ["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg"];
const OF_VERSION_MANAGERS = ["shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d"];

/** The program's installation, and that of its interpreter if it is a script. */
export function toolchainOf(program: string, project: string): string[] {
  const interpreter = interpreterOf(program);
  const programs = [program, interpreter && findProgram(interpreter, project)];
  return programs.flatMap((each) => (each ? [each, realPathOf(each) ?? each] : [])).flatMap(installationOf);
}

function installationOf(program: string): string[] {
  const modules = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
  if (modules) return [modules];
  const prefix = dirname(dirname(program));
  const inPrefix = (names: string[]): string[] => names.map((name) => join(prefix, name));
  switch (basename(dirname(program))) {
    case "bin":
      // Go keeps its standard library and its compiler beside `bin`.
      return existsSync(join(prefix, "pkg", "tool")) ? [prefix] : inPrefix(INSTALLED);
    case "shims":
      return inPrefix([...INSTALLED, ...OF_VERSION_MANAGERS]);
    default:
      return [program];
  }
}

function interpreterOf(program: string): string | undefined {
  const start = Buffer.alloc(256);
  try {
    const descriptor = openSync(program, "r");
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch (error) {
    const isExecuteOnly = hasCode(error, "EACCES");
    if (!isExecuteOnly) throw error;
  }
  return /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?([^\s\0]+)/.exec(start.toString())?.[1];
}
