// A full disk, and a reader that does not read.
import { expect, test } from "bun:test";
import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApiClient } from "../rigs/api-client.ts";
import { lendBuild } from "../rigs/builds.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { BECKON, createScratch } from "../rigs/relay.ts";
import { startStage } from "../rigs/stage.ts";
import { until } from "../rigs/until.ts";

const DISK_BYTES = 16 * 2 ** 20;

test.skipIf(process.platform !== "linux")(
  "a full disk refuses the write, acknowledges nothing, and recovers",
  async () => {
    // The database is on a small file system that only the relay and its children see.
    const disk = mkdtempSync(join(tmpdir(), "beckon-disk-"));
    await using puppet = await createPuppet();
    await using scratch = createScratch({ config: { providers: puppet.providers } });
    symlinkSync(join(disk, "beckon.db"), join(scratch.home, "beckon.db"));
    lendBuild(scratch.home);
    const mount = ["bwrap", "--dev-bind", "/", "/", "--size", String(DISK_BYTES), "--tmpfs", disk];
    const shell = ["sh", "-c", 'echo "$$"; exec "$@"', "sh"];
    const child = Bun.spawn([...mount, ...shell, ...BECKON, "start"], {
      env: scratch.env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    let printed = "";
    void (async () => {
      for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) printed += text;
    })();
    const url = await until(() => /listening on (\S+)/.exec(printed)?.[1]);
    const filler = `/proc/${Number.parseInt(printed, 10)}/root${disk}/filler`;

    try {
      const token = (await scratch.run("token", "create", "--role", "owner", "--name", "Test")).stdout.trim();
      const relay = createApiClient(url, token, scratch.folder);
      const { id } = await relay.createConversation("puppet");
      await relay.send(id, "Go");
      const turn = await puppet.nextTurn();
      const asking = (await turn.tools()).ask({ question: "Which?" });
      const card = await relay.untilCard();

      expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES))).toThrow("ENOSPC");
      turn.say("Said while it was full");
      const answer = { id: crypto.randomUUID(), text: "This one" };
      const message = { id: crypto.randomUUID(), text: "And then" };
      const attempt = async () => [
        await relay.request("POST", `/api/cards/${card.id}/answer`, answer),
        await relay.request("POST", `/api/conversations/${id}/messages`, message),
      ];
      const refusal = { status: 500, body: { error: { message: expect.stringContaining("disk is full") } } };
      expect(await attempt()).toMatchObject([refusal, refusal]);
      expect(await relay.cards()).toHaveLength(1);
      expect(await relay.items(id)).toHaveLength(1);

      rmSync(filler);
      expect(await attempt()).toMatchObject([{ status: 200 }, { status: 200 }]);
      expect((await asking).structuredContent?.answers?.[0]?.answer).toBe("This one");
      turn.end();
      await puppet.nextTurn();
      expect((await relay.items(id)).map(({ text }) => text)).toEqual([
        "Go",
        "Said while it was full",
        "And then",
      ]);
    } finally {
      rmSync(filler, { force: true });
      await scratch.run("stop", "--all");
      await child.exited;
      for (const path of [disk, join(scratch.home, "logs")]) rmSync(path, { recursive: true });
    }
  },
);

test("a socket that is not read is cut off, and a flood of text is stored whole in items of bounded size", async () => {
  await using stage = await startStage();
  const { relay } = stage;
  const { id, turn } = await stage.begin();
  const socket = connect(Number(new URL(relay.url).port), "127.0.0.1").on("error", () => socket.destroy());
  const headers = [
    "Host: localhost",
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
  ];
  const key = `Sec-WebSocket-Key: ${btoa("0123456789abcdef")}`;
  socket.write(
    ["GET /api/live HTTP/1.1", ...headers, key, `Authorization: Bearer ${relay.token}`, "", ""].join("\r\n"),
  );
  await once(socket, "data");
  const frame = Buffer.from(JSON.stringify({ type: "open", conversationId: id }));
  socket.write(Buffer.concat([Buffer.from([0x81, 0x80 | frame.length, 0, 0, 0, 0]), frame]));
  let heard = "";
  const listen = (data: Buffer) => (heard += data);
  socket.on("data", listen);
  await until(() => heard.includes('"transcript"'));
  socket.off("data", listen).pause();

  const [chunks, size] = [80, 500_000];
  for (let chunk = 0; chunk < chunks; chunk += 1) turn.think("x".repeat(size));
  turn.end();
  await relay.untilState(id, "idle");
  const [stored] = relay.query<object>(
    "SELECT total(length(text)) AS total, max(length(text)) AS longest FROM items WHERE kind = 'thought'",
  );
  expect(stored).toEqual({ total: chunks * size, longest: 2_000_000 });

  let received = 0;
  socket.on("data", (data) => (received += data.length)).resume();
  await until(() => socket.destroyed, "the relay to cut the socket off");
  expect(received).toBeLessThan((chunks * size) / 2);
});
