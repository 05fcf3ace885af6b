import { expect, test } from "bun:test";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { isPrivateAddress } from "../../platform/http/addresses.ts";
import { facesOf } from "../cards/requests.ts";
import { cardContent, payloadOf, pushMessageOf, turnContent, withResults } from "./messages.ts";
import { isApple, looksPublic } from "./sender.ts";

function messageFor(body: object, conversationTitle = "Shop") {
  const [id, conversationId] = [crypto.randomUUID(), crypto.randomUUID()];
  const card = {
    id,
    conversationId,
    conversationTitle,
    createdAt: "2030-01-01T00:00:00Z",
    ...facesOf(body)[0],
  };
  return pushMessageOf(cardContent(card, 1), false, 1);
}
const question = (more: object) => ({ kind: "question", questions: [{ question: "Which?", ...more }] });
const options = (...labels: string[]) => ({ options: labels.map((label) => ({ label })) });
const approval = (detail: string) => ({
  kind: "approval",
  question: "Run this?",
  detail,
  grant: { key: "k", covers: "it" },
});

test.each([
  ["three choices at most", question(options("A", "B", "C", "D")), ["A", "B", "C"], true],
  ["no long choice", question(options("x".repeat(121), "y".repeat(120))), ["y".repeat(120)], true],
  ["none for several answers", question({ ...options("A", "B"), multiSelect: true }), [], false],
  ["none for a form", question({ form: { properties: { a: {} } } }), [], false],
  ["none for a plan", { kind: "plan", plan: "Do it" }, [], false],
  ["Allow for a command that shows whole", approval("bun test"), ["Allow", "Deny"], false],
  ["no Allow for a long command", approval(`echo ${"x".repeat(120)}`), ["Deny"], false],
  ["no Allow for a second line", approval("echo hi\nrm -r data"), ["Deny"], false],
  ["no Allow for text that reorders itself", approval("echo \u202ehi"), ["Deny"], false],
])("buttons: %s", (_, body, buttons, takesReply) => {
  expect(messageFor(body).card).toMatchObject({ buttons, takesReply });
});

test("a notification offers neither a rule nor the sandbox, which are chosen in the app", () => {
  const [face] = facesOf(approval("bun test"));
  const offers = [
    { label: "Always allow bun test * in shop", effect: "allow_project" },
    { label: "Allow, and use the sandbox", effect: "allow_sandbox" },
  ];
  const card = { ...face, conversationTitle: "Shop", choices: face.choices.toSpliced(-1, 0, ...offers) };
  expect(cardContent(card, 1).notification.card.buttons).toEqual(["Allow", "Deny"]);
});

test("an approval's notification shows the command", () => {
  expect(messageFor(approval("bun test"))).toMatchObject({ title: "Shop: Run this?", body: "bun test" });
});

test("the longest card fits in one push, in either format", () => {
  for (const unit of ["😀", "\u0001"]) {
    const message = messageFor(
      question({
        question: unit.repeat(999),
        ...options(...["a", "b", "c"].map((end) => unit.repeat(119) + end)),
      }),
      unit.repeat(200),
    );
    for (const payload of [payloadOf(message), payloadOf(message, "https://laptop.example.net")]) {
      expect(Buffer.byteLength(JSON.stringify(payload))).toBeLessThanOrEqual(3993);
    }
  }
});

test("a push carries its whole card, unless that does not fit or the device hides text", () => {
  const message = messageFor(question({}));
  expect(payloadOf(message).card).toMatchObject({ cursor: 1, whole: { question: "Which?" } });
  expect(pushMessageOf(cardContent(message.card.whole, 1), true, 1).card.whole).toBeUndefined();
  const nearlyFitting = messageFor(question({ note: "n".repeat(3400) }));
  expect(nearlyFitting.card.whole).toBeDefined();
  expect(payloadOf(nearlyFitting).card).toMatchObject({ cursor: 1, whole: undefined });
});

test("Apple's service, and no lookalike, gets a declarative message that leads to the card", () => {
  const endpoints = [
    "https://web.push.apple.com/x",
    "https://example.net/.push.apple.com",
    "https://web.push.apple.com.example.net/",
  ];
  expect(endpoints.map(isApple)).toEqual([true, false, false]);
  const message = messageFor(question({}));
  expect(payloadOf(message, "https://laptop.example.net")).toMatchObject({
    web_push: 8030,
    notification: { title: "Shop", body: "Which?", navigate: `https://laptop.example.net${message.path}` },
  });
});

test("only named HTTPS hosts look public, and a name may not lead to a private address", () => {
  expect(looksPublic(new URL("https://push.example.net/x"))).toBe(true);
  for (const url of [
    "http://push.example.net",
    "https://0x7f.1",
    "https://[::1]",
    "https://nas",
    "https://nas.local",
    "https://a.localhost.",
  ]) {
    expect(looksPublic(new URL(url))).toBe(false);
  }
  expect(["127.0.0.1", "10.1.2.3", "::1", "::ffff:10.0.0.1", "fd00::1"].every(isPrivateAddress)).toBe(true);
  expect(["192.0.2.1", "2001:db8::1"].some(isPrivateAddress)).toBe(false);
});

test("last words in Hebrew keep their direction after the English that leads them", () => {
  const turn = { turnId: "t", conversationId: "c", title: "Basket", summary: "הכול עובד." };
  const { notification } = turnContent({ ...turn, topic: "finished" }, 0);
  expect(notification).toMatchObject({ body: "Finished: \u2068הכול עובד.\u2069" });
});

test("a finished turn says its last words, then its branch, changed lines and checks", () => {
  const turn = { turnId: "t", conversationId: "c", title: "Basket", summary: "Counts **cents**." };
  const conversation = {
    branch: "fix/cents",
    changes: { files: 2, added: 16, removed: 2 },
    pullRequest: { number: 1, state: "open", checksState: "passed", comments: 0 },
  } as Conversation;
  const { notification } = withResults(turnContent({ ...turn, topic: "finished" }, 0), conversation);
  expect(notification).toMatchObject({ body: "Finished: Counts cents.\nfix/cents · +16 −2 · checks passed" });
});

test("a question loses its Markdown, and a command keeps every character", () => {
  expect(messageFor(question({ question: "Is `a` **ready**?" })).body).toBe("Is a ready?");
  expect(messageFor(approval("echo `a` **b**")).body).toBe("echo `a` **b**");
});
