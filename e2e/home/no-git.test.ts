import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startInRepository } from "../checkpoints/rig.ts";
import { writeFiles } from "../guarded/rig.ts";
import { signInDevice } from "../rigs/device.ts";
import { until } from "../rigs/until.ts";

test("Home, its filters and search give a row's branch and changed lines without running git", async () => {
  await using rig = await startInRepository();
  const { relay, id } = rig;
  const runs = join(relay.root, "git-runs");
  writeFiles(relay.root, { "bin/git": `#!/bin/sh\necho "$*" >> ${runs}\nexec ${Bun.which("git")} "$@"\n` });
  relay.env.PATH = `${join(relay.root, "bin")}:${relay.env.PATH}`;
  await relay.restart();
  await rig.turn(() => rig.write({ "a.txt": "one\ntwo\n" }), "Lengthen");
  await until(() => relay.query("SELECT 1 FROM uncounted").length === 0);
  expect(readFileSync(runs, "utf8")).toContain("--numstat");
  writeFileSync(runs, "");

  const row = { id, branch: "main", lastWords: "Done: Lengthen", changes: { files: 1, added: 1 } };
  using live = await (await signInDevice(relay)).openLive();
  expect(live.frames[0].conversations).toMatchObject([row]);
  for (const query of [{}, { state: "idle" }, { cwd: relay.folder }, { unread: true }])
    expect((await relay.api("GET /api/conversations", { query })).conversations).toMatchObject([row]);
  expect((await relay.api("GET /api/search", { query: { q: "length" } })).conversations).toMatchObject([row]);
  await relay.api("GET /api/filters");
  expect(readFileSync(runs, "utf8")).toBe("");
});
