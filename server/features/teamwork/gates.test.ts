import { expect, test } from "bun:test";
import { type ApprovalFacts, decide } from "./approval-policy.ts";
import { asFailure } from "./failure.ts";
import { type CallFacts, checkCall, mentions } from "./gates.ts";

const call: CallFacts = {
  action: "send",
  isWrite: true,
  wakesCaller: false,
  namesOwnSession: false,
  caller: { attached: false, mayStart: true },
  peer: { name: "box", unlockedBy: "peer", promptedCaller: false },
  hops: 1,
  recent: [],
  now: 60_000,
};
const made = (count: number, isWrite: boolean) => Array(count).fill({ at: 20_000, isWrite });

test.each<[string, Partial<CallFacts>, string?]>([
  ["two hops", { hops: 2 }],
  ["three hops", { hops: 3 }, "HOP_LIMIT"],
  ["three hops, reading", { hops: 3, isWrite: false }],
  [
    "three hops, to a relay that the owner named",
    { hops: 3, peer: { name: "box", unlockedBy: "owner", promptedCaller: false } },
  ],
  [
    "three hops, back to the source",
    { hops: 3, peer: { name: "box", unlockedBy: "peer", promptedCaller: true } },
  ],
  ["three hops, on this relay", { hops: 3, peer: undefined }],
  ["the tenth write", { recent: made(9, true) }],
  ["the eleventh write", { recent: made(10, true) }, "RATE_LIMITED"],
  ["the sixtieth call", { isWrite: false, recent: made(59, true) }],
  ["the sixty-first call", { isWrite: false, recent: made(60, false) }, "RATE_LIMITED"],
  [
    "locked comes first",
    { hops: 3, peer: { name: "box", unlockedBy: undefined, promptedCaller: false } },
    "LOCKED",
  ],
])("%s", (_, facts, ...[expected]) => {
  let found: string | undefined;
  try {
    checkCall({ ...call, ...facts });
  } catch (error) {
    found = asFailure(error)?.code ?? "a fault";
  }
  expect(found).toBe(expected);
});

const target = {
  session: "s",
  title: "T",
  mode: "agent" as const,
  folders: ["/code/app"],
  createdByCaller: true,
};
const guarded = { mode: "agent", cwd: "/code/app", loop: "driver" } as const;

test.each<[string, Partial<ApprovalFacts>, string[]]>([
  ["an equal", {}, []],
  ["a folder inside", { target: { ...target, folders: ["/code/app/api"] } }, []],
  [
    "a folder that only begins alike",
    { target: { ...target, folders: ["/code/app2"] } },
    ["works in /code/app2"],
  ],
  ["a move outside", { target: { ...target, folders: ["/code/app", "/code"] } }, ["works in"]],
  ["a repository in the cloud", { target: { ...target, folders: ["me/app#main"] } }, ["works in"]],
  ["the same path on a peer", { peer: { id: "p", name: "box" } }, ["works on box"]],
  ["a guarded target", { target: { ...target, loop: "driver" } }, []],
  ["guarded to unguarded", { sender: guarded }, ["is not guarded"]],
  ["guarded to another loop", { sender: guarded, target: { ...target, loop: "coder" } }, ["tools of coder"]],
  ["guarded to the same loop", { sender: guarded, target: { ...target, loop: "driver" } }, []],
  ["guarded, reading", { sender: guarded, action: "read_session", isWrite: false }, ["reading sessions"]],
  [
    "autopilot over the loop guard",
    { sender: { mode: "autopilot", cwd: "/" }, overLoopGuard: 30 },
    ["Loop guard"],
  ],
])("a card for %s", (_, facts, expected) => {
  const defaults = {
    action: "send",
    input: {},
    isWrite: true,
    sender: { mode: "agent", cwd: "/code/app" },
    target,
  } as const;
  expect((decide({ ...defaults, ...facts }).reasons ?? []).map(({ why }) => why)).toEqual(
    expected.map((words) => expect.stringContaining(words)),
  );
});

test.each([
  ["Ask @build-box.", true],
  ["on BUILD-BOX, please", true],
  ["see https://ci.example.net/run/1", true],
  ["@build-boxで確認して", true],
  ["＠ｂｕｉｌｄ-ｂｏｘ", true],
  ["@build-box-2", false],
  ["me@build-box.org", false],
  ["ci.example.net.evil.test", false],
])("%s mentions the peer: %p", (text, expected) => {
  expect(mentions(text, { name: "build-box", url: "https://ci.example.net" })).toBe(expected);
});

test("an address or localhost is no mention", () => {
  expect(mentions("Open 10.0.0.2:3000", { name: "box", url: "http://10.0.0.2:4747" })).toBe(false);
  expect(mentions("Open localhost:3000", { name: "localhost", url: "http://localhost:4747" })).toBe(false);
  expect(mentions("Ask @localhost", { name: "localhost", url: null })).toBe(true);
});
