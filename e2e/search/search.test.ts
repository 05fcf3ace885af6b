import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { PART_BYTES } from "../../server/core/conversations/search/parts.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { numbered, writePast } from "./history.ts";

const puppet = await createPuppet();
const relay = await startRelay({ config: { providers: puppet.providers } });
afterAll(() => Promise.all([relay.close(), puppet.close()]));

const search = (q, more = {}) => relay.api("GET /api/search", { query: { q, ...more } });
const markedIn = ({ snippet, marks }) => marks.map((mark) => snippet.slice(...mark));

writePast(relay.home, [
  {
    title: "Languages",
    messages: [
      "请把数据库迁移到新的服务器，谢谢",
      "データベースのテストが失敗しました",
      "오늘 배포는 취소되었습니다",
      "ฐานข้อมูลเสียหาย",
      "الكِتاب على الطاولة",
      "Das Café in der Hauptstraße, Straße 5",
      "Миграция ЗАВЕРШЕНА",
      "यह परीक्षण सफल रहा",
      "Use C++ with --force in src/main.rs 🎉 and don't stop",
      "Plain C will do; call readConfigFile first",
      "cats AND dogs NEAR(water) 100% <b>bold</b>",
      "只有cats",
    ],
  },
]);

test.each([
  ["数据", ["数据"]],
  ["迁", ["迁"]],
  ["服务器，谢谢", ["服务器，谢谢"]],
  ["ﾃﾞｰﾀ 失敗", ["データ", "失敗"]],
  ["배포".normalize("NFD"), ["배포"]],
  ["ข้อมูล", ["ข้อมูล"]],
  ["كتاب", ["كِتاب"]],
  ["STRASSE cafe", ["Café", "Straße"]],
  ["заверш", ["ЗАВЕРШЕНА"]],
  ["परीक्षण", ["परीक्षण"]],
  ["c++", ["C++"]],
  ["--force", ["--force"]],
  ["main.rs", ["main.rs"]],
  ["🎉", ["🎉"]],
  ["“don’t stop?”", ["don't", "stop"]],
  ["config", ["ConfigFile"]],
  ["ｒｅａｄconfig", ["readConfigFile"]],
  ['"cats AND', ["cats", "AND"]],
  ["NEAR(water", ["NEAR(water"]],
  ["100%", ["100%"]],
  ["<b>bold", ["<b>bold"]],
])("%s finds its one message", async (q, marked) => {
  expect((await search(q)).hits.map(markedIn)).toEqual([marked]);
});

test.each(["据数", "cats OR 数据", "cats -dogs", "tokens:cats", "c*ts", "_", "", "   "])(
  "%j finds nothing",
  async (q) => expect((await search(q)).hits).toEqual([]),
);

test("no text is an error, and any message is found by its own text", async () => {
  const anyText = fc.string({ unit: fc.oneof(fc.string({ unit: "binary", maxLength: 1 }), fc.string()) });
  const texts = await fc.sample(anyText, { numRuns: 150, seed: 8 });
  writePast(relay.home, [{ title: "Noise", messages: texts.map((text, index) => `n${index}n ${text}`) }]);
  for (const [index, text] of texts.entries()) {
    await search(text);
    expect((await search(`n${index}n ${text}`)).hits, JSON.stringify(text)).toHaveLength(1);
  }
  await search(numbered(1000, (number) => `w${number}`).join(" "));
});

test("a reply is found while it streams, once, and not after its conversation is deleted", async () => {
  const { id } = await relay.createConversation("puppet");
  await relay.send(id, "Name a wading bird");
  const turn = await puppet.nextTurn();
  const queued = await relay.send(id, "Forget the albatross");
  expect((await search("albatross")).hits).toHaveLength(1);
  await relay.api("DELETE /api/conversations/:id/messages/:messageId", {
    params: { id, messageId: queued.id },
  });
  expect((await search("albatross")).hits).toEqual([]);

  turn.think("Perhaps an egret");
  turn.say(`${"Well. ".repeat(500)}The spoon`);
  await until(async () => (await search("spoon")).hits.length > 0);
  turn.say(`bill is one. ${"So. ".repeat(500)}`);
  turn.end();
  await relay.untilState(id, "idle");
  const reply = (await relay.items(id)).at(-1);
  const snippet = expect.stringMatching(/^…Well.{1,40}spoonbill is one.{1,140}…$/);
  expect((await search("spoonbill")).hits).toMatchObject([{ conversationId: id, itemId: reply.id, snippet }]);
  expect((await search("egret")).hits).toEqual([]);

  await relay.api("PATCH /api/conversations/:id", { params: { id }, body: { archived: true } });
  expect(await search("wading")).toMatchObject({ hits: [{ kind: "user" }], conversations: [{ id }] });
  await relay.api("DELETE /api/conversations/:id", { params: { id } });
  expect(await search("wading")).toEqual({ hits: [], conversations: [] });
});

test("a title is found as it is now, archived or not, and not once it is deleted", async () => {
  const titled = async (q) => (await search(q)).conversations.map(({ title }) => title);
  expect(await titled("quince")).toEqual([]);
  const params = { id: (await relay.createConversation("puppet")).id };
  await relay.api("PATCH /api/conversations/:id", { params, body: { title: "Quince jelly" } });
  expect(await titled("jelly quin")).toEqual(["Quince jelly"]);
  await relay.api("PATCH /api/conversations/:id", { params, body: { archived: true } });
  await relay.api("PATCH /api/conversations/:id", { params, body: { title: "Medlar jelly" } });
  expect([await titled("quince"), await titled("medlar")]).toEqual([[], ["Medlar jelly"]]);
  await relay.api("DELETE /api/conversations/:id", { params });
  expect(await titled("jelly")).toEqual([]);
});

test.each([
  ["few", 5],
  ["many", 40],
  ["veryveryfew", 5],
  ["veryverymany", 40],
])("the start of a word finds it among %s that start alike", async (stem, count) => {
  const messages = numbered(count, (number) => `${stem}ish${number}`);
  writePast(relay.home, [{ title: "Alike", messages: [...messages, `${stem}isi`] }]);
  const { hits } = await search(`${stem}ish`, { limit: 100 });
  expect(hits.map(({ snippet }) => snippet)).toEqual(messages.toReversed());
});

test("hits come newest first in pages, to the owner only", async () => {
  const messages = numbered(450, (number) => `Paged ${number}`);
  writePast(relay.home, [{ title: "Many", messages }]);
  const snippets = [];
  let cursor: string | undefined;
  do {
    const page = await search("paged", { limit: 100, cursor });
    snippets.push(...page.hits.map(({ snippet }) => snippet));
    cursor = page.nextCursor;
  } while (cursor);
  expect(snippets).toEqual(messages.toReversed());

  const asAgent = { authorization: `Bearer ${await relay.createToken("agent", "Curious")}` };
  expect((await relay.request("GET", "/api/search?q=paged", undefined, asAgent)).status).toBe(403);
});

test("the filter for a state finds the conversations in it, and no others", async () => {
  await using rig = await startPuppetRelay();
  const [working, waiting, idle] = [await rig.begin(), await rig.begin(), await rig.begin()];
  const asked = waiting.turn.askToRun("make deploy");
  const card = await rig.relay.untilCard();
  idle.turn.end();
  const idsOf = async (state) =>
    (await rig.relay.api("GET /api/conversations", { query: { state } })).conversations.map(({ id }) => id);
  await until(async () => (await idsOf("idle")).length > 0);

  expect(await idsOf("idle")).toEqual([idle.id]);
  expect(await idsOf("working")).toEqual([working.id]);
  expect(await idsOf("waiting")).toEqual([waiting.id]);
  expect(await idsOf("failed")).toEqual([]);
  await rig.relay.answer(card, { choices: ["Allow"] });
  await asked;
  expect(await idsOf("waiting")).toEqual([]);
});

test("filters reach past the first page, and combine", async () => {
  writePast(
    relay.home,
    numbered(300, (number) => ({
      title: `Job ${number}`,
      cwd: number % 2 ? "/odd" : "/even",
      failed: number % 50 === 1 || number === 2,
      unread: number === 51,
      group: number <= 2 ? "First" : undefined,
    })),
  );
  const list = (query) => relay.api("GET /api/conversations", { query });
  const titles = ({ conversations }) => conversations.map(({ title }) => title);
  const first = await list({ state: "failed", cwd: "/odd", limit: 3 });
  const second = await list({ state: "failed", cwd: "/odd", limit: 3, cursor: first.nextCursor });
  expect([...titles(first), ...titles(second)]).toEqual([251, 201, 151, 101, 51, 1].map((n) => `Job ${n}`));
  expect(second.nextCursor).toBeUndefined();
  expect(titles(await list({ unread: true, cwd: "/odd" }))).toEqual(["Job 51"]);
  expect(titles(await list({ group: "First" }))).toEqual(["Job 2", "Job 1"]);
  expect(await relay.api("GET /api/filters")).toEqual({
    folders: expect.arrayContaining(["/odd", "/even"]),
    groups: ["First"],
  });
  expect((await relay.request("GET", "/api/conversations?state=asleep")).status).toBe(422);
});

test("a long message is found by any word in it, wherever a part ends, and not by a piece of one", async () => {
  const words = ["marmalade", "数据库迁移", "überprüfung", "ข้อมูลเสีย", "src/deep.rs"];
  const cases = words.flatMap((word) =>
    [PART_BYTES, PART_BYTES + 1000, 3 * PART_BYTES].flatMap((edge) =>
      [-7, -4, -2, 0].map((shift) => ({ word, at: edge + shift })),
    ),
  );
  const messages = cases.map(({ word, at }, index) => {
    const start = `k${index}k `.padEnd(at - 1, "filler ");
    return `${start} ${word} ${"padding ".repeat(2000)}finale`;
  });
  writePast(relay.home, [{ title: "Logs", messages }]);
  for (const [index, { word }] of cases.entries()) {
    const { hits } = await search(`${word} k${index}k`);
    expect(hits.map(markedIn), `case ${index}`).toEqual([[word]]);
    expect(hits[0].snippet).toMatch(/^….{20,}padding.*…$/);
  }
  for (const piece of ["alade", "malade", "ma", "prüfung", "\uFFFD filler", "k1k k2k"])
    expect((await search(`finale ${piece}`)).hits, piece).toEqual([]);
});

test("long and short messages page together, and a long reply is found as it grows", async () => {
  const padding = "and so on ".repeat(3000);
  const messages = numbered(7, (number) => `Mixed ${number} ${number % 3 ? padding : ""}closing`);
  writePast(relay.home, [{ title: "Sizes", messages }]);
  const found = [];
  let cursor: string | undefined;
  do {
    const page = await search("mixed", { limit: 2, cursor });
    found.push(...page.hits.map(({ snippet }) => snippet.slice(0, 7)));
    cursor = page.nextCursor;
  } while (cursor);
  expect(found).toEqual(numbered(7, (number) => `Mixed ${8 - number}`));

  const { id } = await relay.createConversation("puppet");
  await relay.send(id, "Write at length");
  const turn = await puppet.nextTurn();
  for (const word of ["avocet", "bittern", "curlew"]) {
    turn.say(`${word} `);
    await until(async () => (await search(`avocet ${word}`)).hits.length === 1);
    turn.say(padding);
  }
  await relay.api("DELETE /api/conversations/:id", { params: { id } });
  expect((await search("bittern")).hits).toEqual([]);
  await until(() => relay.query("SELECT 1 FROM erasures").length === 0);
  expect(readFileSync(join(relay.home, "beckon.db")).includes("ittern")).toBe(false);
});
