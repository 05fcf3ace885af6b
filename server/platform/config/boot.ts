import { readFileSync } from "node:fs";

let known: string | undefined;

/** Changes when the machine restarts, and at no other time. */
export function bootId(): string {
  known ??=
    process.platform === "linux"
      ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()
      : Bun.spawnSync(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]).stdout.toString().trim();
  return known;
}
