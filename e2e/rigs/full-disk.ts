// Disks that take no more, without filling the machine's own.
import { expect } from "bun:test";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createApiClient } from "./api-client.ts";
import { restoreBuild } from "./builds.ts";
import { BECKON, createScratch } from "./relay.ts";
import { until } from "./until.ts";

const DISK_BYTES = 16 * 2 ** 20;

const mountAt = (folder: string) => [
  "bwrap",
  "--dev-bind",
  "/",
  "/",
  "--size",
  String(DISK_BYTES),
  "--tmpfs",
  folder,
];

/** Many containers allow no mount. */
export function canMount(): boolean {
  return Bun.which("bwrap") !== null && Bun.spawnSync([...mountAt("/tmp"), "true"]).success;
}

/** Needs no mount, but neither does deleting make room under it. */
export function limitFileSize(pid: number, bytes: string): void {
  expect(Bun.spawnSync(["prlimit", `--pid=${pid}`, `--fsize=${bytes}:`]).stderr.toString()).toBe("");
}

/** A relay whose database is on a small file system that only it and its children see. */
export async function startOnSmallDisk(config: object) {
  const scratch = createScratch({ config });
  const disk = join(scratch.root, "disk");
  mkdirSync(disk);
  for (const name of ["beckon.db", "relay.lock"]) symlinkSync(join(disk, name), join(scratch.home, name));
  restoreBuild(scratch.home);
  // The file system lasts as long as this shell, which starts the relay again for each line that it reads.
  const shell = [
    "sh",
    "-c",
    'echo "$$"; while "$@"; echo down; read port; do export BECKON_PORT=$port; done',
    "sh",
  ];
  const child = Bun.spawn([...mountAt(disk), ...shell, ...BECKON, "start"], {
    env: scratch.env,
    stdio: ["pipe", "pipe", "ignore"],
  });
  let printed = "";
  void (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) printed += text;
  })();
  const url = await until(() => /listening on (\S+)/.exec(printed)?.[1]);
  const inside = `/proc/${Number.parseInt(printed, 10)}/root${disk}`;
  const token = (await scratch.run("token", "create", "--role", "owner", "--name", "Test")).stdout.trim();
  return {
    ...createApiClient(url, token, scratch.folder),
    fillDisk() {
      expect(() => writeFileSync(join(inside, crypto.randomUUID()), Buffer.alloc(DISK_BYTES))).toThrow(
        "ENOSPC",
      );
    },
    async whileStopped(act: () => void): Promise<void> {
      printed = "";
      await scratch.run("stop");
      await until(() => printed.includes("down"));
      act();
      child.stdin.write(`${new URL(url).port}\n`);
      await until(() => printed.includes("listening"), "the relay to start again");
    },
    async [Symbol.asyncDispose]() {
      await child.stdin.end();
      await scratch.run("stop", "--all");
      await child.exited;
      // With no workers' logs, the scratch does not look for a database that only the relay could see.
      rmSync(join(scratch.home, "logs"), { recursive: true });
      await scratch.close();
    },
  };
}
