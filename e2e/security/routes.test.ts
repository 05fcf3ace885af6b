// Every registered route, with every kind of credential.
import { afterAll, expect, test } from "bun:test";
import { createRoutes } from "../../server/platform/http/routes.ts";
import { createHttpServer } from "../../server/platform/http/server.ts";
import { signInDevice } from "../rigs/device.ts";
import { startRelay } from "../rigs/relay.ts";
import { pair } from "../teamwork/rig.ts";
import { listRoutes, REFERENCE, routeReference } from "./route-reference.ts";

/** Who gets past the door. A route that is not named here must be the owner's alone. */
const DOORS: [RegExp, string[]][] = [
  [/^GET \/(\*|api\/health|api\/hosting\/probe)?$|^POST \/share$/, ["everyone"]],
  [
    /^POST \/(api\/signin|peer\/pair|peer\/unpaired)$/,
    ["none", "revoked cookie", "agent", "another agent", "peer", "peer's devices", "owner", "device"],
  ],
  [/^\w+ \/mcp$/, ["agent", "another agent"]],
  [/^POST \/peer\//, ["peer"]],
  [/^\w+ \/api\/(push|signout)/, ["device"]],
  // These are for the control socket.
  [/^POST \/api\/(tokens|shutdown|hosting\/check)$|^PUT \/api\/hosting$|^(POST|PATCH) .*\/loan$/, []],
  // A paired relay's devices get nothing that would outlast their grant, or pass it on.
  [/^\w+ \/api\/(links|devices|tokens|peers|hosting)|^PATCH \/api\/previews\/lane$/, ["owner", "device"]],
];

const relay = await startRelay();
const other = await startRelay();
const link = await pair(other, relay, "full", undefined, { there: true });
afterAll(() => Promise.all([relay.close(), other.close(), link.close()]));

const bearer = (token = "") => ({ authorization: `Bearer ${token}` });
const [device, lost] = [await signInDevice(relay), await signInDevice(relay)];
const revoked = await relay.createToken("owner", "Revoked");
const { tokens } = await relay.api("GET /api/tokens");
await relay.api("DELETE /api/tokens/:id", {
  params: { id: tokens.find(({ name }) => name === "Revoked")?.id ?? "" },
});
await lost.request("POST", "/api/signout");
const agent = bearer(await relay.createToken("agent", "Own"));
const [own] = (await relay.api("GET /api/conversations")).conversations;
const foreign = { origin: "http://127.0.0.1:1" };

const callers: Record<string, Record<string, string>> = {
  none: {},
  "revoked token": bearer(revoked),
  "revoked cookie": { cookie: lost.cookie, origin: relay.url },
  agent,
  "another agent": bearer(await relay.createToken("agent", "Another")),
  peer: bearer(other.query<{ key: string }>("SELECT key FROM peers")[0]?.key),
  "peer's devices": bearer(other.query<{ key: string }>("SELECT key FROM devices_there")[0]?.key),
  "owner from a foreign page": { ...bearer(relay.token), ...foreign },
  "device from a foreign page": { cookie: device.cookie, ...foreign },
  owner: bearer(relay.token),
  device: { cookie: device.cookie, origin: relay.url },
};

const ENDS_ITS_CREDENTIAL = ["POST /peer/unpair", "POST /api/signout"];
const registered = await listRoutes();
const lines = registered
  .map(({ method, path }) => `${method} ${path}`)
  .toSorted((a, b) => ENDS_ITS_CREDENTIAL.indexOf(a) - ENDS_ITS_CREDENTIAL.indexOf(b));

async function getsIn(line: string, caller: string): Promise<boolean> {
  const [method = "", pattern = ""] = line.split(" ");
  const headers = callers[caller] ?? {};
  if (method === "WS") {
    const socket = new WebSocket(relay.url.replace("http", "ws") + pattern.replace(":id", "none"), {
      headers,
    });
    const opened = await new Promise<boolean>((resolve) => {
      socket.onopen = () => resolve(true);
      socket.onclose = () => resolve(false);
    });
    socket.close();
    return opened;
  }
  // An agent tries its own conversation, and the owner's requests must change nothing.
  const id = caller.includes("agent") ? own?.id : undefined;
  const path = pattern.replace(/:\w+|\*/g, id ?? crypto.randomUUID());
  const response = await fetch(`${relay.url}${path}?unknown=a,b&empty=`, {
    method,
    headers,
    body: method === "GET" ? undefined : "{",
  });
  await response.body?.cancel();
  expect({ line, caller, isFault: response.status >= 500 }).toEqual({ line, caller, isFault: false });
  // A revoked token that keeps trying is told to wait.
  return ![401, 403, 429].includes(response.status);
}

test("the list of routes is the real one", () => {
  expect(lines).toEqual(
    expect.arrayContaining(["WS /api/live", "POST /api/cards/:id/answer", "POST /peer/run", "GET /*"]),
  );
});

test.each(lines)("%s", async (line) => {
  const expected = DOORS.find(([pattern]) => pattern.test(line))?.[1] ?? [
    "peer's devices",
    "owner",
    "device",
  ];
  const admitted: string[] = [];
  for (const caller of Object.keys(callers)) if (await getsIn(line, caller)) admitted.push(caller);
  expect(admitted).toEqual(expected.includes("everyone") ? Object.keys(callers) : expected);
});

test("none of those requests and sockets made the relay log a failure or a warning", () => {
  expect(relay.output().stdout + relay.output().stderr).not.toMatch(/ failed: |warning/);
});

test("a screen's address may have a query", async () => {
  expect((await relay.request("GET", "/search?q=a", undefined, {})).body).toContain("<script");
});

test("a route that declares no access rule stops the relay from starting", () => {
  const server = createHttpServer({});
  server.app.use(createRoutes("Forgetful").get("/api/forgotten", () => ({}), { summary: "No rule." }));
  expect(server.listen).toThrow("GET /api/forgotten declares no access rule");
});

test("docs/routes.md is what `bun run docs` writes", async () => {
  expect(await Bun.file(REFERENCE).text()).toBe(routeReference(registered));
});

/** The names of the strings and lists in a schema that may be of any length. */
function* unlimited(schema, name = ""): Generator<string> {
  if (!schema) return;
  const isFixed = schema.enum || "const" in schema || schema.format || schema.pattern || schema.prefixItems;
  if (["string", "array"].includes(schema.type) && !isFixed && !schema.maxLength && !schema.maxItems)
    yield name;
  for (const [key, field] of Object.entries(schema.properties ?? {})) yield* unlimited(field, key);
  for (const inner of [schema.items, ...(schema.anyOf ?? schema.oneOf ?? [])]) yield* unlimited(inner, name);
}

test("every string and list in a request's body has a limit", () => {
  const found = registered
    .filter(({ access }) => access !== "host")
    .flatMap(({ method, path, body }) => [...unlimited(body)].map((name) => `${method} ${path} ${name}`));
  // Their handlers refuse these, with a remedy of their own.
  expect(found.toSorted()).toEqual([
    "PATCH /api/rules/:id pattern",
    "POST /api/cards/:id/answer text",
    "POST /api/conversations/:id/messages text",
    "POST /api/rules pattern",
  ]);
});
