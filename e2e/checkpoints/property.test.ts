// Random edits, turns, commits, undos, discards and kills, checked against a model that holds whole trees.
import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { FULL_RUN } from "../rigs/full-run.ts";
import { until } from "../rigs/until.ts";
import { createRandom } from "../soak/random.ts";
import { startInRepository } from "./rig.ts";

const NAMES = ["a", "b", "c", "src/d", "src/e", "src/deep/f"];
const SEEDS = FULL_RUN ? [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12] : [1, 2];
const STEPS = 40;

type Tree = Record<string, string>;

test.each(SEEDS)(
  "seed %d: every undo is exact, and nothing that was ever recorded is out of reach",
  async (seed) => {
    const { below, pick } = createRandom(seed, "undo");
    await using rig = await startInRepository({ a: "first a", "src/d": "first d" });
    const steps: { id: string; isDiscard?: boolean; before: Tree; after: Tree }[] = [];
    const recorded = new Set<string>();
    let written = 0;

    function edit() {
      const name = pick(NAMES);
      const how = pick(["write", "write", "write", "remove", "link", "program"]);
      rmSync(rig.path(name), { force: true });
      if (how === "remove") return;
      rig.write({ [name]: `content ${written++}\r\n` });
      if (how === "program") chmodSync(rig.path(name), 0o755);
      if (how !== "link") return;
      rmSync(rig.path(name));
      symlinkSync(`target ${written++}`, rig.path(name));
    }

    async function turn() {
      const before = rig.tree();
      const id = await rig.turn(async () => {
        for (let left = 1 + below(3); left > 0; left--) edit();
        if (below(3) === 0)
          for (const args of [
            ["add", "--all"],
            ["commit", "--allow-empty", "-m", "Work"],
          ])
            rig.git(...args);
        if (below(10) === 0) await rig.relay.restart();
      });
      steps.push({ id, before, after: rig.tree() });
      for (const file of [before, rig.tree()].flatMap(Object.values)) recorded.add(file);
    }

    /** Sends it again after a kill, as a device would. */
    async function takeBack(action: string, request: object, isDiscard: boolean) {
      const [before, body] = [rig.tree(), { id: crypto.randomUUID(), ...request }];
      if (below(4) === 0) {
        const cutOff = rig.post(action, body).catch(() => undefined);
        await Bun.sleep(below(25));
        await Promise.all([rig.relay.restart(), cutOff]);
      }
      const { status, body: reply } = await rig.post(action, body);
      const after = rig.tree();
      if (status === 200) steps.push({ id: body.id, isDiscard, before, after });
      else expect([reply.error.message, after]).toEqual([expect.stringContaining("does not differ"), before]);
      for (const name of NAMES) if (before[name] && before[name] !== after[name]) recorded.add(before[name]);
    }

    async function undo() {
      const shown = (await rig.relay.items(rig.id)).map(({ id }) => id);
      const target = pick(steps.filter(({ id }) => shown.includes(id)));
      if (!target) return;
      const later = target.isDiscard ? [target] : steps.slice(steps.indexOf(target));
      const expected = rig.tree();
      for (const name of NAMES) {
        const touching = later.filter(({ before, after }) => before[name] !== after[name]);
        const first = touching.find((step) => step === target || !step.isDiscard);
        if (first && first.before[name] !== touching.at(-1).after[name]) expected[name] = first.before[name];
      }
      await takeBack(
        "undo",
        { messageId: target.id, history: below(2) === 0, overwrite: true },
        target.isDiscard,
      );
      expect(rig.tree()).toEqual(expected);
    }

    const discard = () => takeBack("discard", { path: pick(NAMES) }, true);
    for (let step = 0; step < STEPS; step++) await pick([edit, turn, turn, turn, undo, undo, discard])();

    // Deleting any conversation sweeps the blobs, which is done once this stray one has gone.
    const blobs = join(rig.relay.home, "checkpoints/blobs");
    writeFileSync(join(blobs, "stray"), "");
    await rig.relay.api("DELETE /api/conversations/:id", {
      params: await rig.relay.createConversation("puppet"),
    });
    await until(() => !existsSync(join(blobs, "stray")));
    const kept = readdirSync(blobs).map((name) => readFileSync(join(blobs, name), "latin1"));
    const committed = rig.git("cat-file", "--batch-all-objects", "--batch");
    const contents = [...recorded].map((file) => file.replace(/^(\d+|link to) /, ""));
    expect(
      contents.filter((content) => !kept.includes(content) && !committed.includes(`\n${content}\n`)),
    ).toEqual([]);
    expect(steps.length).toBeGreaterThan(STEPS / 2);
  },
);
