import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileLimits, fileUrls } from "../../shared/features/files.ts";
import { createPuppet, type Puppet } from "../rigs/puppet.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { PNG, SCRIPTED_SVG, STRAY_BYTE, silence, writeFiles } from "./rig.ts";

let puppet: Puppet;
let relay: TestRelay;
let id: string;

beforeAll(async () => {
  puppet = await createPuppet();
  relay = await startRelay({ config: { providers: puppet.providers } });
  id = (await relay.createConversation("puppet")).id;
});
afterAll(() => Promise.all([relay.close(), puppet.close()]));

function asOwner(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${relay.token}`, ...init.headers };
  return fetch(relay.url + path, { keepalive: false, ...init, headers });
}

describe("a file", () => {
  const view = (path: string, conversationId = id) =>
    relay.api("GET /api/conversations/:id/file", { params: { id: conversationId }, query: { path } });

  test.each([
    ["my notes/说明.md", "一\r\n二\r\n", { lines: ["一", "二"], truncated: false }],
    ["latin.txt", Buffer.from("café", "latin1"), { lines: ["caf\uFFFD"] }],
    ["stray.txt", STRAY_BYTE.bytes, { lines: [STRAY_BYTE.line] }],
    ["marked.txt", "\uFEFFmarked\n", { lines: ["marked"] }],
    [
      "cut.txt",
      "語".repeat(fileLimits.shownBytes),
      { lines: [expect.stringMatching(/^語+$/)], truncated: true },
    ],
    ["wide.txt", Buffer.from("\uFEFFwide\n", "utf16le"), { kind: "binary" }],
    ["cars.txt", "BMW\n", { lines: ["BMW"] }],
    ["empty", "", { lines: [] }],
    ["long.txt", "x\n".repeat(fileLimits.shownLines + 1), { truncated: true }],
    ["picture", PNG, { kind: "image" }],
    ["data.bin", new Uint8Array(9), { kind: "binary", size: 9 }],
  ])("%s is read", async (path, content, expected) => {
    writeFiles(relay.folder, { [path]: content });
    expect(await view(path)).toMatchObject({ path, ...expected });
    expect(await view(join(relay.folder, path))).toMatchObject({ path });
  });

  test("outside the folder, in the relay's home, or special, is refused", async () => {
    writeFiles(relay.userHome, { "project-two/secret.txt": "secret" });
    symlinkSync(join(relay.userHome, "project-two"), join(relay.folder, "link"));
    spawnSync("mkfifo", [join(relay.folder, "pipe")]);
    for (const path of [
      "../project-two/secret.txt",
      "link/secret.txt",
      "~/project-two/secret.txt",
      "../none",
    ]) {
      await expect(view(path)).rejects.toThrow("403");
      expect((await asOwner(fileUrls.content(id, path))).status).toBe(403);
    }
    await expect(view("pipe")).rejects.toThrow("422");
    await expect(view("none\0")).rejects.toThrow("404");
    const inHome = await relay.createConversation("demo", { cwd: relay.userHome });
    await expect(view(".beckon/config.json", inHome.id)).rejects.toThrow("403");
  });

  test("that could run script is sandboxed, and any name fits in the header", async () => {
    writeFiles(relay.folder, { 'страница "1".html': "<script>1</script>" });
    const { headers } = await asOwner(fileUrls.content(id, 'страница "1".html'));
    expect(headers.get("content-security-policy")).toStartWith("sandbox;");
    expect(headers.get("content-type")).toBe("application/octet-stream");
    expect(headers.get("content-disposition")).toEndWith(
      `filename*=UTF-8''${encodeURIComponent('страница "1".html')}`,
    );
  });
});

test("only real media that a reply names is served, with ranges, to the owner", async () => {
  const at = (name: string) => join(relay.root, name);
  const real = { "a shot.png": PNG, "sound.wav": silence(1), "chart.svg": SCRIPTED_SVG };
  writeFiles(relay.root, { ...real, "fake.png": "password", "unnamed.png": PNG, "asked.png": PNG });
  await relay.send(id, `Look at ${at("asked.png")}`);
  const turn = await puppet.nextTurn();
  turn.say(`![Shot](<${at("a shot.png")}>) ${at("sound.wav")}, ${at("chart.svg")} and ${at("fake.png")}.`);
  turn.end();
  await relay.untilState(id, "idle");
  const [prompt, reply] = await relay.items(id);
  const url = (name: string, item = reply) => fileUrls.media(id, item.id, at(name));

  expect(await (await asOwner(url("a shot.png"))).bytes()).toEqual(new Uint8Array(PNG));
  const part = await asOwner(url("sound.wav"), { headers: { range: "bytes=8-11" } });
  expect([part.status, part.headers.get("content-type"), await part.text()]).toEqual([
    206,
    "audio/wav",
    "WAVE",
  ]);
  expect((await asOwner(url("chart.svg"))).headers.get("content-security-policy")).toStartWith("sandbox;");
  for (const refused of [url("fake.png"), url("unnamed.png"), url("asked.png", prompt)]) {
    expect((await asOwner(refused)).status).toBe(403);
  }
  expect((await fetch(relay.url + url("a shot.png"))).status).toBe(401);
});

describe("an upload", () => {
  const upload = (name: string, body: BodyInit, uploadId = crypto.randomUUID(), conversationId = id) =>
    asOwner(`${fileUrls.upload(conversationId, uploadId)}?${new URLSearchParams({ name })}`, {
      method: "PUT",
      body,
    });
  const folderOf = (...ids: string[]) => join(relay.home, "uploads", ...ids);

  test("is stored once, under a harmless name, with the type of its content", async () => {
    const attachment = await (await upload("../../фото\n1.jpg", PNG)).json();
    expect(attachment).toMatchObject({ name: "фото 1.jpg", mimeType: "image/png", size: PNG.length });
    expect(readFileSync(folderOf(id, attachment.id, attachment.name))).toEqual(PNG);
    expect(await (await upload("../../фото\n1.jpg", PNG, attachment.id)).json()).toEqual(attachment);
    expect((await upload(attachment.name, "other", attachment.id)).status).toBe(409);
    expect((await asOwner(fileUrls.upload(id, attachment.id))).headers.get("content-type")).toBe("image/png");

    expect(await (await upload("fake.png", "text")).json()).toMatchObject({
      mimeType: "application/octet-stream",
    });
    expect((await (await upload(`${"长".repeat(300)}.txt`, "")).json()).name).toEndWith("长.txt");
    expect((await upload("a.txt", "a", "not-an-id")).status).toBe(422);
  });

  test("over the limit is refused, and leaves nothing", async () => {
    const tooLarge = new Blob([new Uint8Array(fileLimits.uploadBytes + 1)]);
    const unannounced = tooLarge.stream().pipeThrough(new TransformStream());
    for (const body of [tooLarge, unannounced]) expect((await upload("large.bin", body)).status).toBe(413);
    expect(readdirSync(join(relay.home, "uploads-incoming"))).toEqual([]);
  });

  test("goes when no message has claimed it for a week, or with its conversation", async () => {
    const other = (await relay.createConversation("demo")).id;
    const store = async (name: string) => (await upload(name, name, undefined, other)).json();
    const [claimed, unclaimed] = [await store("a.txt"), await store("b.txt")];
    expect((await asOwner(fileUrls.upload(id, claimed.id))).status).toBe(404);
    await relay.send(other, "Read this", { attachments: [claimed.id] });

    relay.query("UPDATE uploads SET created_at = 0");
    await relay.restart();
    expect(readdirSync(folderOf(other))).toEqual([claimed.id]);
    expect((await asOwner(fileUrls.upload(other, unclaimed.id))).status).toBe(404);
    await relay.api("DELETE /api/conversations/:id", { params: { id: other } });
    expect(existsSync(folderOf(other))).toBe(false);
  });
});
