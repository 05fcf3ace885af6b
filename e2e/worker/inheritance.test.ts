// What a plain ACP agent, which cannot fork, is told of the conversation that it inherits.
import { expect, test } from "bun:test";
import { until } from "../rigs/until.ts";
import { startLoneWorker } from "./rig.ts";

const fork = { sessionId: "source", cwd: "/gone", at: "7", unseen: "[Unseen]" };

test("the account goes before the first message only, and the owner is told once", async () => {
  await using worker = await startLoneWorker({ inheritance: { fork, account: "[Account]" } });
  const link = await worker.connect();
  link.prompt("First");
  (await worker.puppet.nextTurn()).end();
  expect((await link.first("turn_ended")).forkPoint).toBeUndefined();
  link.prompt("Second");
  await worker.puppet.nextTurn();
  expect(worker.puppet.turns.map(({ text }) => text)).toEqual(["[Account]\nFirst", "Second"]);
  expect(link.all("notice")).toMatchObject([
    { level: "info", text: expect.stringContaining("starts afresh") },
  ]);
});

test("an empty account needs no notice", async () => {
  await using worker = await startLoneWorker({ inheritance: { account: "" } });
  const link = await worker.connect();
  link.prompt("First");
  (await worker.puppet.nextTurn()).end();
  await link.first("turn_ended");
  expect(worker.puppet.turns[0]?.text).toBe("First");
  expect(link.all("notice")).toEqual([]);
});

test("a session is not reported for resuming until it has the account", async () => {
  await using worker = await startLoneWorker({ inheritance: { account: "[Account]" } });
  const link = await worker.connect();
  link.send({ type: "prompt", turnId: "stopped", text: "First", mode: "agent", waitsForGo: true });
  link.send({ type: "stop", turnId: "stopped" });
  expect(await link.first("turn_ended")).toMatchObject({ outcome: "stopped", unsent: true });
  expect(link.all("session")).toEqual([]);
  link.prompt("Second");
  expect((await worker.puppet.nextTurn()).text).toBe("[Account]\nSecond");
  await until(() => link.all("session").length === 1);
});
