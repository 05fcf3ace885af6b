import { expect, test } from "bun:test";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { git } from "../workspace/rig.ts";
import { commit, startRig, write } from "./rig.ts";

const brief = (more: object = {}) => ({
  text: crypto.randomUUID(),
  wait_seconds: 0,
  worktree: true,
  ...more,
});

test("a worktree of the caller's own folder is no gain of authority, and the owner's checkout is", async () => {
  await using rig = await startRig();
  const shop = rig.repository("shop", { "web/a.txt": "", "api/a.txt": "" });
  const lead = await rig.agent({ cwd: join(shop, "web") });
  const first = await lead.allowed("create_session", brief({ title: "Fix cents" }));
  expect(JSON.stringify(first.card)).not.toContain("can do what this one cannot");
  expect(first.settings).toMatchObject({
    branch: "fix-cents",
    cwd: expect.stringMatching(/fix-cents-\w+\/web$/),
  });
  const { session } = first;
  expect(await lead.call("send", { session, text: "More", wait_seconds: 0 })).toMatchObject({ ok: true });
  expect(await lead.call("stop", { session })).toMatchObject({ ok: true });
  expect(JSON.stringify(await lead.call("list_sessions"))).toContain('"branch":"fix-cents"');
  const whole = await lead.answering("deny", "create_session", brief({ cwd: shop }));
  expect(JSON.stringify(whole.card)).toContain(`works in a worktree of ${shop}`);
  expect((await lead.call("create_session", brief({ base: "nope" }))).error).toContain(
    "no branch, tag or commit",
  );

  const inner = await rig.agent({ cwd: shop, worktree: true });
  const sibling = await inner.allowed("create_session", brief({ branch: "feat/x" }));
  expect([sibling.settings.branch, JSON.stringify(sibling.card).includes("cannot")]).toEqual([
    "feat/x",
    false,
  ]);
  expect(await inner.call("stop", { session: sibling.session })).toMatchObject({ ok: true });
  for (const [action, input] of [
    ["create_session", brief({ worktree: false, cwd: shop })],
    ["stop", { session: lead.id }],
  ] as const)
    expect(JSON.stringify((await inner.answering("deny", action, input)).card)).toContain(`works in ${shop}`);
});

test("an agent's worktree runs the set-up command, filters and hooks only on files that it cannot have written", async () => {
  await using rig = await startRig();
  const shop = rig.repository("shop", {
    "setup.sh": "touch set-up\n",
    "hooks/post-checkout": "#!/bin/sh\ntouch hooked\n",
    ".gitattributes": "a.txt filter=mark\n",
    ".gitignore": "local.sh\n",
    ".worktreeinclude": "local.sh\n",
    "a.txt": "",
  });
  chmodSync(join(shop, "hooks/post-checkout"), 0o755);
  commit(shop, { "local.sh": "" });
  git(shop, "config", "core.hooksPath", "hooks");
  git(shop, "config", "filter.mark.smudge", "touch filtered; cat");
  await rig.setSetup(shop, "sh setup.sh");
  const lead = await rig.agent({ cwd: shop });

  async function ran(call: typeof lead.call, more: object = {}) {
    const input = brief(more);
    const { settings } = await call("create_session", input);
    const turn = await rig.turnWith(input.text);
    turn.end();
    return {
      text: turn.text,
      marks: ["set-up", "hooked", "filtered"].filter((name) => existsSync(join(settings.cwd, name))),
    };
  }

  expect((await ran(lead.allowed)).marks).toEqual(["set-up", "hooked", "filtered"]);
  commit(shop, { "setup.sh": "touch set-up # and more\n" });
  expect(await ran(lead.call)).toEqual({
    marks: [],
    text: expect.stringContaining("set-up command was not run"),
  });
  write(shop, { "local.sh": "# more" });
  expect((await ran(lead.call, { base: "main~1" })).marks).toEqual([]);
});

test("the set-up command does not run on a guarded agent's files, or when an agent brings a worktree back", async () => {
  await using rig = await startRig();
  const shop = rig.repository("shop", { ".gitignore": "node_modules\n" });
  await rig.setSetup(shop, "mkdir node_modules");
  const ran = ({ cwd }: { cwd: string }): boolean => existsSync(join(cwd, "node_modules"));

  const guarded = await rig.ready(shop, { provider: "harness", guarded: true });
  expect([ran(guarded), ran(await rig.fork(guarded.id))]).toEqual([true, false]);
  await rig.putAway(guarded.id, "gone");
  await rig.bringBack(guarded.id);
  expect(ran(guarded)).toBe(false);

  const lead = await rig.agent({ cwd: shop });
  const input = brief();
  const { session, settings } = await lead.allowed("create_session", input);
  (await rig.turnWith(input.text)).end();
  expect(ran(settings)).toBe(true);
  await rig.relay.untilState(session, "idle");
  rmSync(settings.cwd, { recursive: true });
  expect(await lead.call("send", { session, text: "Come back", wait_seconds: 0 })).toMatchObject({
    ok: true,
  });
  await rig.turnWith("Come back");
  expect(ran(settings)).toBe(false);
});
