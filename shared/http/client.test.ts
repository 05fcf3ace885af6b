import { expect, test } from "bun:test";
import { edenClient, Unreachable } from "./client.ts";

const answering = (response) => edenClient("", async () => response)("GET /api/cards");

test("a parameter stays one segment of the path, and a query stays text", async () => {
  const call = edenClient("/base", async (url) => Response.json({ url }));
  const input = { params: { id: "../tokens?$&" }, query: { q: "a&b=c", cursor: undefined } };
  expect(await call("GET /api/cards/:id", input)).toEqual({
    url: "/base/api/cards/..%2Ftokens%3F%24%26?q=a%26b%3Dc",
  });
});

test("the relay's error is a Refusal with its details", async () => {
  const error = { code: "rate_limited", message: "Wait.", retryAfterSeconds: 3 };
  await expect(answering(Response.json({ error }, { status: 429 }))).rejects.toMatchObject({
    code: "rate_limited",
    message: "Wait.",
    details: { retryAfterSeconds: 3 },
  });
});

test.each([
  ["a captive portal's page", new Response("<h1>Sign in to the Wi-Fi</h1>")],
  [
    "a proxy's text that looks like JSON",
    new Response('{"ok":true}', { headers: { "content-type": "text/html" } }),
  ],
  ["a tunnel's error", Response.json({ error: "Bad gateway" }, { status: 502 })],
  [
    "an answer that was cut off",
    new Response('{"cards":', { headers: { "content-type": "application/json" } }),
  ],
])("%s means that the relay was not reached", async (_what, response) => {
  await expect(answering(response)).rejects.toBeInstanceOf(Unreachable);
});
