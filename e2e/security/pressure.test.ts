// A full disk, and a reader that does not read.
import { expect, test } from "bun:test";
import { once } from "node:events";
import { connect } from "node:net";
import { canMount, limitFileSize, startOnSmallDisk } from "../rigs/full-disk.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

const REFUSAL = { status: 500, body: { error: { message: expect.stringContaining("disk is full") } } };

test.skipIf(process.platform !== "linux")(
  "a disk that takes no more refuses the write, acknowledges nothing, and recovers",
  async () => {
    await using rig = await startPuppetRelay();
    const { relay, puppet } = rig;
    const { id, turn } = await rig.begin();
    const asking = (await turn.tools()).ask({ question: "Which?" });
    const card = await relay.untilCard();

    limitFileSize(relay.pid(), "0");
    turn.say("Said while it was full");
    const answer = { id: crypto.randomUUID(), text: "This one" };
    const message = { id: crypto.randomUUID(), text: "And then" };
    const attempt = async () => [
      await relay.request("POST", `/api/cards/${card.id}/answer`, answer),
      await relay.request("POST", `/api/conversations/${id}/messages`, message),
    ];
    expect(await attempt()).toMatchObject([REFUSAL, REFUSAL]);
    expect(await relay.cards()).toHaveLength(1);
    expect(await relay.items(id)).toHaveLength(1);

    limitFileSize(relay.pid(), "unlimited");
    expect(await attempt()).toMatchObject([{ status: 200 }, { status: 200 }]);
    expect((await asking).structuredContent?.answers?.[0]?.answer).toBe("This one");
    turn.end();
    await puppet.nextTurn();
    expect((await relay.items(id)).map(({ text }) => text)).toEqual([
      "Go",
      "Said while it was full",
      "And then",
    ]);
  },
);

test.skipIf(!canMount())(
  "on a full disk, starting, deleting and stopping work, and make room for the rest",
  async () => {
    await using puppet = await createPuppet();
    await using relay = await startOnSmallDisk({ providers: puppet.providers });
    const write = (id: string) =>
      relay.request("POST", `/api/conversations/${id}/messages`, { id: crypto.randomUUID(), text: "More" });
    const [long, kept] = [await relay.createConversation("puppet"), await relay.createConversation("puppet")];
    await relay.send(long.id, "Go");
    const turn = await puppet.nextTurn();
    for (let item = 0; item < 150; item += 1) turn[item % 2 ? "say" : "think"]("words ".repeat(500));
    await until(async () => (await relay.items(long.id)).length > 150);

    async function fillUp(): Promise<void> {
      relay.fillDisk();
      // The log has room of its own at first.
      await until(
        async () =>
          (await relay.request("PATCH", `/api/conversations/${kept.id}`, { title: crypto.randomUUID() }))
            .status === 500,
      );
      expect(await write(kept.id)).toMatchObject(REFUSAL);
    }

    await relay.whileStopped(relay.fillDisk);
    await fillUp();
    await relay.api("DELETE /api/conversations/:id", { params: { id: long.id } });
    expect((await write(kept.id)).status).toBe(200);
    await puppet.nextTurn();

    await fillUp();
    await relay.stop(kept.id);
    await relay.untilState(kept.id, "idle");
  },
);

test("a socket that is not read is cut off, and a flood of text is stored whole in items of bounded size", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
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
