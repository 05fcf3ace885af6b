// What processes have open. Linux says so in /proc, and macOS through lsof.
import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { hasCode } from "../../../shared/http/errors.ts";

const hasProcFolder = process.platform === "linux";
const LISTENING = "0A";

/** The TCP ports on which these processes listen, lowest first. */
export function listeningPorts(pids: number[]): number[] {
  const ports = hasProcFolder
    ? portsFromProc(pids)
    : askLsof(pids, "-iTCP", "-sTCP:LISTEN", "-Fn").flatMap((line) => /^n.*:(\d+)$/.exec(line)?.[1] ?? []);
  return [...new Set(ports.map(Number))].sort((a, b) => a - b);
}

/** Those of these processes whose standard output or error is this file. */
export function printingTo(path: string, pids: number[]): number[] {
  if (!hasProcFolder) return askLsof(pids, "-d1,2", "-t", "--", path).filter(Boolean).map(Number);
  const real = unlessGone(() => realpathSync(path));
  return pids.filter((pid) => real && ["1", "2"].some((descriptor) => targetOf(pid, descriptor) === real));
}

function portsFromProc(pids: number[]): number[] {
  const open = new Set(
    pids.flatMap((pid) => unlessGone(() => readdirSync(`/proc/${pid}/fd`))?.map((fd) => targetOf(pid, fd))),
  );
  if (![...open].some((target) => target?.startsWith("socket:"))) return [];
  return ["tcp", "tcp6"]
    .flatMap((table) => unlessGone(() => readFileSync(`/proc/net/${table}`, "latin1"))?.split("\n") ?? [])
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && open.has(`socket:[${fields[9]}]`))
    .map(([, address = ""]) => Number.parseInt(address.slice(-4), 16));
}

function targetOf(pid: number, descriptor: string): string | undefined {
  return unlessGone(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`));
}

/** Undefined when the process or file has gone, or is someone else's. */
function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

function askLsof(pids: number[], ...selection: string[]): string[] {
  if (pids.length === 0) return [];
  const command = ["/usr/sbin/lsof", "-nPa", "-p", pids.join(","), ...selection];
  return Bun.spawnSync(command, { env: {} }).stdout.toString().split("\n");
}
