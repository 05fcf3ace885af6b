// What a background command of the real Claude Code's does to files between turns.
import { expect, test } from "bun:test";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openBench } from "../providers/bench.ts";
import { until } from "../rigs/until.ts";
import { commitAll, writeFiles } from "../workspace/rig.ts";
import { readTree } from "./rig.ts";

/** A turn that leaves a command running. Each of its parts waits for a call of `next`. */
async function startInBackground(...parts: string[]) {
  const bench = await openBench("claude", undefined, { mode: "autopilot" });
  const { relay } = bench;
  writeFiles(relay.folder, { "a.txt": "one\n", "b.txt": "one\n" });
  commitAll(relay.folder);
  writeFiles(relay.folder, { "a.txt": "mine\n" });
  const gates = parts.map((_, index) => join(relay.userHome, `gate-${index}`));
  Bun.spawnSync(["mkfifo", ...gates]);
  const command = parts.map((part, index) => `cat ${gates[index]}; ${part}`).join("; ");
  await bench.turn("Generate", [{ tool: { name: "Bash", input: { command, run_in_background: true } } }]);
  const params = { id: await bench.id() };
  const [{ id: messageId }] = await bench.items();
  const post = (action: string, body: object) =>
    relay.request("POST", `/api/conversations/${params.id}/${action}`, { id: crypto.randomUUID(), ...body });
  return Object.assign(bench, {
    post,
    gates,
    next: () => writeFile(gates.shift(), ""),
    undo: (more = {}) => post("undo", { messageId, ...more }),
    doubts: async (id = params.id, from = messageId) =>
      (
        await relay.api("GET /api/conversations/:id/undo", { params: { id }, query: { messageId: from } })
      ).files.map(({ path, conflict }) => `${path} ${conflict}`),
  });
}

test("what a background command changed is named and needs a yes, and later edits are no business of the undo", async () => {
  await using bench = await startInBackground("echo mess > a.txt; rm b.txt; echo new > c.txt");
  const { folder } = bench.relay;
  const [before, asked] = [readTree(folder), bench.model.requests.length];
  await bench.next();
  await until(() => bench.model.requests.length > asked, "Claude to hear of the command's end");
  await until(async () => (await bench.replies()).length > 1);
  await bench.idle();
  writeFiles(folder, { "later.txt": "mine\n" });

  expect(await bench.doubts()).toEqual(["a.txt background", "b.txt background", "c.txt background"]);
  expect((await bench.undo()).body.error.paths).toEqual(["a.txt", "b.txt", "c.txt"]);
  await bench.undo({ overwrite: true });
  expect(readTree(folder)).toEqual({ ...before, "later.txt": "644 mine\n" });
});

test("a command that runs on is recorded through a look and a discard, and no longer once it is stopped", async () => {
  await using bench = await startInBackground("touch c.txt", "touch d.txt", "true");
  const { relay } = bench;
  await bench.next();
  await until(() => bench.exists("c.txt"));
  expect(await bench.doubts()).toEqual(["c.txt background"]);
  expect((await bench.post("discard", { path: "a.txt" })).status).toBe(200);
  await bench.next();
  await until(() => bench.exists("d.txt"));

  const params = { id: await bench.id() };
  for (const archived of [true, false])
    await relay.api("PATCH /api/conversations/:id", { params, body: { archived } });
  await until(() => relay.query("SELECT 1 FROM checkpoints WHERE state = 'open'").length === 0);
  writeFiles(relay.folder, { "later.txt": "mine\n" });
  expect(await bench.doubts()).toEqual(["c.txt background", "d.txt background"]);
});

test("another conversation's undo needs a yes for what changed while the command ran", async () => {
  await using bench = await startInBackground("touch c.txt", "true");
  bench.nextConversation();
  await bench.turn("Wait", [
    {
      tool: {
        name: "Bash",
        input: { command: `: > ${bench.gates[0]}; until [ -e c.txt ]; do sleep 0.05; done` },
      },
    },
  ]);
  const [{ id: messageId }] = await bench.items();
  expect(await bench.doubts(await bench.id(), messageId)).toEqual(["c.txt shared"]);
});

test("an undo ends a command before it writes, and a refused one leaves it running", async () => {
  await using bench = await startInBackground(
    "for i in $(seq 3000); do echo $i > a.txt; touch c.txt; sleep 0.01; done",
  );
  await bench.next();
  await until(() => bench.exists("c.txt"));
  expect((await bench.undo()).status).toBe(409);
  expect(await bench.tasks()).toMatchObject([{ status: "running" }]);
  const { body } = await bench.undo({ overwrite: ["a.txt"], keepDoubtful: true });
  expect(body.text).toBe("Took the conversation and 1 file back to here. Left alone: c.txt");
  expect(bench.relay.query("SELECT 1 FROM workers")).toEqual([]);
  expect(readTree(bench.relay.folder)["a.txt"]).toBe("644 mine\n");
});
