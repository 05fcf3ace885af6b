import { expect, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { leaderLives } from "../../server/platform/processes/process-tree.ts";
import { ROOT } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

/** Whether a program ran, when its starter does `whileStoring` in place of storing the process. */
async function ranAfter(whileStoring: string): Promise<boolean> {
  const cwd = mkdtempSync(join(tmpdir(), "beckon-"));
  const command = { argv: ["/usr/bin/touch", "ran"], cwd, env: {}, timeoutSeconds: 30 };
  const starter = `
    import { runProcess } from ${JSON.stringify(join(ROOT, "server/features/guarded/commands/process.ts"))};
    await runProcess(${JSON.stringify(command)}, {
      signal: new AbortController().signal,
      onSpawn(tree) { console.log(JSON.stringify(tree)); ${whileStoring} },
    });`;
  try {
    const { stdout } = Bun.spawnSync([process.execPath, "--eval", starter], { cwd, env: {} });
    const tree = JSON.parse(stdout.toString());
    await until(() => !leaderLives(tree));
    return existsSync(join(cwd, "ran"));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

test("a program starts only once its process is stored", async () => {
  expect(await ranAfter("")).toBe(true);
  expect(await ranAfter('process.kill(process.pid, "SIGKILL")')).toBe(false);
  expect(await ranAfter('throw new Error("The disk is full")')).toBe(false);
});
