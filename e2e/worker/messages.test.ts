// What passes between the owner and an ACP agent when the plain protocol has no place for it.
import { expect, test } from "bun:test";
import { until } from "../rigs/until.ts";
import { startLoneWorker } from "./rig.ts";

async function beginTurn(worker) {
  const link = await worker.connect();
  link.prompt();
  return { link, turn: await worker.puppet.nextTurn() };
}

test("a steer is said to be the owner's only when it is, and names its files", async () => {
  await using worker = await startLoneWorker({ steers: true });
  const { link, turn } = await beginTurn(worker);
  const files = [{ path: "/up/notes.pdf", name: "notes.pdf", mimeType: "application/pdf", size: 1 }];
  link.send({ type: "steer", turnId: "turn", promptId: "a", text: "Read it", files });
  link.send({ type: "steer", turnId: "turn", promptId: "b", text: "News", automated: true });
  await until(() => turn.steers.length === 2);
  expect(turn.steers[0]).toMatch(/from the owner.*Read it.*\/up\/notes\.pdf/s);
  expect(turn.steers[1]).toContain("the owner did not write");
  expect(turn.steers[1]).not.toContain("from the owner");
});

test("a steer that the agent never answers counts as taken, before its turn ends", async () => {
  const deaf = `
    read -r _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":1,"_meta":{"steering":{"supported":true}}}}'
    read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"sessionId":"s"}}'
    read -r _; read -r _; echo '{"jsonrpc":"2.0","id":2,"result":{"stopReason":"end_turn"}}'; read -r _`;
  await using worker = await startLoneWorker({ command: ["sh", "-c", deaf] });
  const link = await worker.connect();
  link.prompt();
  link.send({ type: "steer", turnId: "turn", promptId: "steer", text: "Also this" });
  await link.first("turn_ended");
  expect(link.events.slice(-2)).toMatchObject([{ type: "steered", taken: true }, { outcome: "finished" }]);
});

test.each([
  ["allowed", "yes"],
  ["denied", "no"],
])("an agent that offers only 'always' is %s, on a card that says so", async (kind, optionId) => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const reply = turn.request("session/request_permission", {
    toolCall: {
      toolCallId: "1",
      title: "Edit",
      kind: "edit",
      locations: [{ path: `${worker.folder}/a.txt` }],
    },
    options: [
      { optionId: "yes", name: "Always", kind: "allow_always" },
      { optionId: "no", name: "Never", kind: "reject_always" },
    ],
  });
  const { requestId, request } = await link.first("request");
  expect(request.note).toContain("cannot be allowed just once");
  expect(request.grant).toBeUndefined();
  link.send({ type: "answer", requestId, outcome: { kind } });
  expect((await reply).result).toEqual({ outcome: { outcome: "selected", optionId } });
});

test.each([
  ["typed words", { answer: "Only staging", text: "Only staging" }, false],
  ["a timeout", { answer: "No answer came" }, true],
])("%s on a yes-or-no request are no refusal, and reach the model", async (_name, given, timedOut) => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const requestedSchema = { type: "object", properties: {} };
  const reply = turn.request("elicitation/create", { mode: "form", message: "Deploy?", requestedSchema });
  const { requestId } = await link.first("request");
  const answers = [{ question: "Deploy?", choices: [], ...given }];
  link.send({ type: "answer", requestId, outcome: { kind: "answers", answers, timedOut } });
  expect((await reply).result).toEqual({ action: "cancel" });
  expect((await worker.puppet.nextTurn()).text).toContain(`Deploy?\n${given.answer}`);
});

test("a request to open a URL is a card that shows it, and one that no card can show is a notice", async () => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const url = "https://docs.example/sign-in";
  const reply = turn.request("elicitation/create", {
    mode: "url",
    message: "Sign in",
    url,
    elicitationId: "1",
  });
  const { requestId, request } = await link.first("request");
  expect(request.questions).toMatchObject([{ question: "Sign in", note: expect.stringContaining(url) }]);
  const answers = [{ question: "Sign in", choices: ["Yes"], answer: "Yes" }];
  link.send({ type: "answer", requestId, outcome: { kind: "answers", answers } });
  expect((await reply).result).toEqual({ action: "accept" });

  const odd = await turn.request("elicitation/create", { mode: "_voice", message: "Say the word" });
  expect(odd.result).toEqual({ action: "decline" });
  expect((await link.first("notice")).text).toContain("Say the word");
});
