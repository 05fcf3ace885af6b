import { afterAll, expect, test } from "bun:test";
import { signInDevice } from "../rigs/device.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

const rig = await startPuppetRelay();
const { relay } = rig;
const device = await signInDevice(relay);
afterAll(rig.close);

/** The reply as a client would build it from transcript frames. */
function replyIn(frames) {
  let text = "";
  for (const frame of frames) {
    if (frame.type === "transcript") text = frame.items.find((item) => item.kind === "agent")?.text ?? "";
    for (const event of frame.type === "transcript_events" ? frame.events : []) {
      if (event.type === "item" && event.item.kind === "agent") text = event.item.text;
      if (event.type === "append") text += event.text;
    }
  }
  return text;
}

test("a socket dropped at chunk 20 of 100 gets the rest once and in order, across a restart", async () => {
  const { id, turn } = await rig.begin();
  const chunks = Array.from({ length: 100 }, (_, index) => `${index} `);
  const first = await device.openLive();
  using bystander = await device.openLive();
  first.send({ type: "open", conversationId: id });
  for (const chunk of chunks.slice(0, 20)) turn.say(chunk);
  await until(() => replyIn(first.frames).endsWith("19 "));
  first.close();
  await first.closed;
  await bystander.roundTrip();
  expect(JSON.stringify(bystander.frames)).not.toContain("18 19");

  for (const chunk of chunks.slice(20)) turn.say(chunk);
  turn.end();
  await relay.untilState(id, "idle");
  await relay.restart();

  const cursorOf = (...types: string[]) =>
    first.frames.findLast((frame) => types.includes(frame.type)).cursor;
  using second = await device.openLive(
    `?log=${first.frames[0].log}&cursor=${cursorOf("snapshot", "events")}`,
  );
  second.send({ type: "open", conversationId: id, cursor: cursorOf("transcript", "transcript_events") });
  await second.roundTrip();
  expect(second.frames.map(({ type }) => type)).toEqual(["events", "transcript_events", "pong"]);
  expect(replyIn([...first.frames, ...second.frames])).toBe(chunks.join(""));
  expect(second.events().filter(({ type }) => type === "turn_ended")).toMatchObject([
    { outcome: "finished" },
  ]);
});

test("a cursor that the log cannot serve gets a snapshot", async () => {
  using fresh = await device.openLive();
  const { log } = fresh.frames[0];
  for (const query of [`?log=${log}&cursor=99999999`, "?log=another&cursor=1", `?log=${log}&cursor=x`]) {
    using socket = await device.openLive(query);
    expect(socket.frames[0]).toEqual(fresh.frames[0]);
  }
});

test("a missing conversation is named, and a frame that makes no sense closes the socket", async () => {
  using socket = await device.openLive();
  socket.send({ type: "open", conversationId: "gone" });
  await socket.roundTrip();
  expect(socket.frames[1]).toEqual({ type: "missing", conversationId: "gone" });
  socket.send({ type: "dance" });
  expect(await socket.closed).toBe(1008);
});
