// The same scenarios for every provider. All run for Claude and the first for the rest; `test:full` runs all.

import { describe, expect, test } from "bun:test";
import { membersOf } from "../../server/platform/processes/process-tree.ts";
import { DUMMY_KEY } from "../rigs/agents.ts";
import { choose } from "../rigs/api-client.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { CLOSING_REPLY } from "../rigs/model.ts";
import { isAlive, untilGone } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { type Bench, openBench } from "./bench.ts";
import { HEIC, largePhoto } from "./picture.ts";
import { rows } from "./rows.ts";

const LIMIT_MS = 180_000;
/** Longer than an agent takes to start, and shorter than the bridge waits for the list of tools. */
const OUTAGE_MS = 8000;
const PLAN = "# The plan\n\n1. Paint the shed";
/** It pauses first, as a command that is cut off when it falls silent would otherwise pass. */
const COMMAND = "sleep 0.3; echo made | tee made.txt";
/** Base64 beside its type, in either order. An agent may convert the picture. */
const IMAGE_DATA = /image\/(png|jpeg|webp)(;base64,|\n)[\w+/]{40}|^[\w+/=]{40,}\nimage\/(png|jpeg|webp)$/m;
const SHED = { questions: [{ question: "Paint the shed?", options: ["Yes", "No"] }] };

describe.each(rows.map((row) => [row.id, row] as const))("%s", (id, row) => {
  function scenario(name: string, run: (bench: Bench) => Promise<void>, applies = true) {
    if (!applies || !(id === "claude" || FULL_RUN)) return;
    test(name, () => onBench(run), LIMIT_MS);
  }

  /** A further case of a scenario that is in every run, or one of an agent's optional features. */
  const variation: typeof scenario = (name, run, applies = true) => scenario(name, run, applies && FULL_RUN);

  async function onBench(run: (bench: Bench) => Promise<void>) {
    await using bench = await openBench(id);
    await run(bench);
  }

  async function roundTrip(bench: Bench) {
    const rest = Promise.withResolvers<void>();
    await bench.begin("Say hello", [
      { think: "**Weighing** it", text: "Hello from the model", hold: rest.promise },
    ]);
    await bench.expectSoon(async () => (await bench.replies()).includes("Hello"), "the first word alone");
    rest.resolve();
    await bench.idle();

    expect(await bench.replies()).toEqual(["Hello from the model"]);
    const thoughts = (await bench.items()).filter(({ kind }) => kind === "thought");
    expect(thoughts.some(({ text }) => text.includes("Weighing"))).toBe(!row.remote);
    const request = await bench.model.sent("Say hello");
    expect([...request.headers.values()].join()).toContain(DUMMY_KEY);
  }
  test("streams a thought and a reply", () => onBench(roundTrip), LIMIT_MS);

  scenario(
    "its own question becomes a card, answered by a choice or in words",
    async (bench) => {
      const steps = ["Which colour?", "Which finish?", "Which trim?"].map((question) => ({
        tool: row.ask?.call(question, ["Red", "Blue"]),
      }));
      await bench.begin("Ask me", steps);
      const first = await bench.card();
      expect(first).toMatchObject({
        kind: "question",
        question: "Which colour?",
        choices: [{ label: "Red" }, { label: "Blue" }],
      });
      await bench.relay.answer(first, { choices: ["Blue"] });
      const second = await bench.card();
      expect(bench.history()).toContain(String(row.ask?.echo));
      await bench.relay.answer(second, { text: "Satin, two coats" });
      await bench.relay.answer(await bench.card(), { choices: ["Red"], text: "but only the door" });
      await bench.idle();
      expect(bench.history()).toContain("Satin, two coats");
      expect(bench.history()).toContain("but only the door");
      expect(first.choices[0]?.preview).toBe(row.ask?.preview);
    },
    row.ask !== undefined,
  );

  scenario(
    "ask_user waits across a relay restart, and a long answer arrives whole",
    async (bench) => {
      const answer = `Only the door, ${"in blue, ".repeat(2400)}please`;
      await bench.begin("Ask me", [{ tool: row.askUser?.(SHED) }]);
      const card = await bench.card();
      expect(card).toMatchObject({ kind: "question", question: "Paint the shed?" });
      await bench.relay.restart();
      await bench.relay.answer(card, { text: answer });
      await bench.idle();
      expect(bench.history().includes(answer)).toBe(true);
      expect(bench.model.requests).toHaveLength(2);
    },
    row.askUser !== undefined,
  );

  variation(
    "the model has Beckon's tools from the first, though the relay was away while its agent started",
    async ({ relay, model, id, card }) => {
      model.script({ tool: row.askUser?.(SHED) });
      await relay.send(await id(), "Ask me");
      await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0, "the worker's receipt");
      await relay.kill();
      await Promise.race([model.sent("Ask me"), Bun.sleep(OUTAGE_MS)]);
      await relay.start();
      await model.sent("Ask me");
      expect(await card()).toMatchObject({ question: "Paint the shed?" });
    },
    row.askUser !== undefined && !row.remote,
  );

  scenario("an allowed command runs, and not before", async (bench) => {
    await bench.begin("Make it", [{ tool: row.run(COMMAND) }]);
    const card = await bench.card();
    expect(card).toMatchObject({
      kind: "approval",
      detail: expect.stringContaining(COMMAND),
      detailFormat: "command",
    });
    expect(bench.exists("made.txt")).toBe(false);
    await bench.relay.answer(card, choose(card, "allow"));
    await bench.idle();
    expect(bench.exists("made.txt")).toBe(true);
    const tool = { action: "execute", status: "done", output: expect.stringContaining("made") };
    expect(await bench.items()).toContainEqual(
      expect.objectContaining({ tool: expect.objectContaining(tool) }),
    );
  });

  variation(
    "words beside Allow reach the model in the same turn, and the command runs whole",
    async (bench) => {
      const note = "And then leave the rest to me";
      await bench.begin("Make it", [
        { tool: row.run("sleep 0.3; expr 40000 + 2424 | tee made.txt") },
        { when: note, text: "Understood" },
      ]);
      const card = await bench.card();
      await bench.relay.answer(card, choose(card, "allow", note));
      await bench.idle();
      expect((await bench.replies()).at(-1)).toEndWith("Understood");
      expect(bench.history()).toContain("42424");
    },
  );

  scenario("a denial's reason reaches the model in the same turn", async (bench) => {
    const reason = "Call it naïve.txt, please";
    await bench.begin("Make it", [{ tool: row.run(COMMAND) }, { when: reason, text: "Understood" }]);
    const card = await bench.card();
    await bench.relay.answer(card, choose(card, "deny", reason));
    await bench.idle();
    expect(bench.history()).toContain("Make it");
    expect((await bench.replies()).at(-1)).toBe("Understood");
    expect(bench.exists("made.txt")).toBe(false);
    expect(await bench.toolStatuses()).toEqual(["denied"]);
  });

  scenario("agent mode passes an edit, but asks about a dot-path; autopilot passes all", async (bench) => {
    await bench.begin(
      "Write",
      ["notes.txt", ".hidden"].map((name) => ({ tool: row.write(bench.path(name), "fresh words") })),
    );
    const card = await bench.card();
    expect(bench.exists("notes.txt")).toBe(true);
    expect(card.detail).toContain(".hidden");
    expect(card.detail).toContain("+fresh words");
    await bench.relay.answer(card, choose(card, "deny"));
    await bench.idle();
    expect(bench.exists(".hidden")).toBe(false);

    await bench.turn("Go on", [{ tool: row.run(COMMAND) }], { mode: "autopilot" });
    expect(bench.exists("made.txt")).toBe(true);
  });

  /** A project's hooks and allow rules need the owner's trust before they can allow anything. */
  async function allowEverything(bench: Bench) {
    await bench.writeFiles(row.allowAll);
    if (!Object.keys(row.allowAll).some((path) => /^(\.github|\.gemini|opencode)/.test(path))) return;
    await bench.begin("Hello", []);
    const card = await bench.card();
    await bench.relay.answer(card, choose(card, "allow"));
    await bench.idle();
    bench.model.requests.length = 0;
  }

  scenario("ask holds when the agent's settings allow everything", async (bench) => {
    await allowEverything(bench);
    await bench.turn("Remember the walrus", []);
    for (const tool of [row.run(COMMAND), row.write(bench.path("made.txt"), "made")]) {
      await bench.begin("Make it", [{ tool }], { mode: "ask" });
      const card = await bench.card();
      await bench.relay.answer(card, choose(card, "deny"));
      await bench.idle();
    }
    expect(bench.exists("made.txt")).toBe(false);
    expect(bench.history()).toContain("Remember the walrus");
    expect(bench.history()).toContain("ask the owner before you act");
  });

  scenario("plan holds when the agent's settings allow everything", async (bench) => {
    await allowEverything(bench);
    const refusal = row.planRefusal ?? "nothing may change in plan mode";
    const steps = [
      { tool: row.run(COMMAND) },
      { when: refusal, tool: row.write(bench.path("made.txt"), "made") },
    ];
    await bench.begin("Plan it", steps, { mode: "plan" });
    expect((await bench.card()).kind).toBe("plan");
    expect(bench.model.requests.length).toBeGreaterThan(2);
    expect(bench.exists("made.txt")).toBe(false);
  });

  scenario("a plan ends the turn, and work begins only when the owner says", async (bench) => {
    await bench.begin("Plan it", row.plan(PLAN), { mode: "plan" });
    const card = await bench.card();
    expect(card).toMatchObject({ kind: "plan", detail: PLAN });
    expect((await bench.items()).filter((item) => "plan" in item)).toMatchObject([{ text: PLAN }]);
    expect((await bench.toolStatuses()).filter((status) => status !== "done")).toEqual([]);
    bench.model.script({ tool: row.write(bench.path("shed.txt"), "painted") });
    await bench.relay.answer(card, choose(card, "implement"));
    await bench.idle();
    expect(bench.exists("shed.txt")).toBe(true);
  });

  scenario(
    row.steers
      ? "a steer joins the turn once the running command ends, unless it is withdrawn"
      : "a steer is queued",
    async (bench) => {
      const waiting = "touch begun; while [ ! -e go ]; do sleep 0.1; done; touch ended";
      const closing = Promise.withResolvers<void>();
      const steps = [
        { tool: row.run(waiting) },
        { when: "the fence too", text: "Fence noted" },
        { text: "Nearly there", hold: closing.promise },
      ];
      await bench.begin("Paint the shed", steps, { mode: "autopilot" });
      await bench.expectSoon(async () => bench.exists("begun"), "the command's start");
      const regretted = await bench.relay.send(await bench.id(), "Delete the readme", { delivery: "steer" });
      await bench.relay.api("DELETE /api/conversations/:id/messages/:messageId", {
        params: { id: await bench.id(), messageId: regretted.id },
      });
      const steer = await bench.relay.send(await bench.id(), "And the fence too", { delivery: "steer" });
      const status = () => bench.statusOf(steer.id);
      await bench.writeFiles({ go: "" });
      if (row.steers) await bench.expectSoon(async () => (await status()) === "steered", "the steer");
      closing.resolve();
      await bench.expectSoon(async () => (await bench.replies()).join().includes("Fence noted"), "the reply");
      await bench.idle();

      expect(bench.exists("ended")).toBe(true);
      expect(bench.history()).not.toContain("Delete the readme");
      expect(await status()).toBe(row.steers ? "steered" : "sent");
      expect(bench.history().includes("An additional message")).toBe(row.steers);
      expect(bench.history().split("And the fence too")).toHaveLength(2);
    },
  );

  scenario("Stop ends a reply and closes a card, and the same agent goes on", async (bench) => {
    await bench.begin("Talk of walruses", [{ text: "Endless words", hold: Promise.withResolvers().promise }]);
    await bench.expectSoon(async () => (await bench.replies()).includes("Endless"), "the first word");
    const workers = bench.relay.workers();
    await bench.relay.stop(await bench.id());
    await bench.idle();

    await bench.begin("Make it", [{ tool: row.run(COMMAND) }]);
    await bench.card();
    await bench.relay.stop(await bench.id());
    await bench.idle();
    expect(await bench.relay.cards()).toEqual([]);
    expect(await bench.toolStatuses()).toEqual(["stopped"]);

    await bench.turn("Again", [{ when: "Again", text: "Back now" }]);
    expect((await bench.replies()).at(-1)).toBe("Back now");
    const warnings = (await bench.items()).filter(({ text }) => text.includes("forgets a message"));
    expect(warnings).toHaveLength(bench.history().includes("Talk of walruses") ? 0 : 1);
    expect(bench.history()).toContain("Make it");
    expect(bench.exists("made.txt")).toBe(false);
    expect(bench.relay.workers()).toEqual(workers);
  });

  variation(
    "a steer that Stop cuts off begins no turn of its own",
    async (bench) => {
      const hold = Promise.withResolvers().promise;
      const next = "Now the gate";
      await bench.begin("Talk", [
        { when: next, text: "Back now" },
        { text: "Endless words", hold },
        { text: "More words", hold },
      ]);
      await bench.expectSoon(async () => (await bench.replies()).includes("Endless"), "the first word");
      const steer = await bench.relay.send(await bench.id(), "And the fence too", { delivery: "steer" });
      await bench.expectSoon(async () => (await bench.statusOf(steer.id)) === "steered", "the steer");
      await bench.relay.stop(await bench.id());
      await bench.idle();
      // A request for the steer may have been on its way at the Stop. A turn of its own would stay on the line.
      const untilHungUp = () =>
        bench.expectSoon(
          async () =>
            bench.model.requests.every(({ history, signal }) => history.includes(next) || signal.aborted),
          "the agent hanging up",
        );
      await untilHungUp();

      await bench.relay.send(await bench.id(), next);
      await bench.idle();
      await untilHungUp();
      expect((await bench.replies()).at(-1)).toBe("Back now");
      expect(bench.model.requests.filter(({ history }) => history.includes(next))).toHaveLength(1);
    },
    row.steers,
  );

  scenario(
    "a killed agent fails its turn, and the next resumes its history",
    async (bench) => {
      await bench.turn("Remember the walrus", [{ text: "Tusks noted" }]);
      await bench.begin("Make it", [{ tool: row.run(COMMAND) }]);
      await bench.card();
      for (const worker of bench.relay.workers()) {
        for (const { pid, parent } of membersOf(worker))
          if (parent === worker.pid) process.kill(pid, "SIGKILL");
      }
      await bench.relay.untilState(await bench.id(), "failed");
      expect(await bench.relay.cards()).toEqual([]);
      expect((await bench.items()).at(-1)?.text).toContain("SIGKILL");
      expect(await bench.toolStatuses()).toEqual(["unknown"]);

      await bench.turn("What was it?", []);
      expect(bench.history()).toContain("Remember the walrus");
      expect(await bench.replies()).toEqual(["Tusks noted", CLOSING_REPLY]);
    },
    !row.remote,
  );

  scenario(
    "a question outlives a worker that is told to terminate, and its answer resumes the agent",
    async (bench) => {
      await bench.begin("Ask me", [{ tool: row.askUser(SHED) }]);
      const card = await bench.card();
      for (const { pid } of bench.relay.workers()) process.kill(pid, "SIGTERM");
      await until(() => bench.relay.workers().length === 0, "the worker's end");
      expect(await bench.relay.cards()).toEqual([card]);
      await bench.relay.answer(card, { text: "Only the door" });
      await bench.model.sent("Only the door");
    },
    row.askUser !== undefined && !row.remote,
  );

  variation(
    "a model and an effort last until changed",
    async (bench) => {
      const { model, effort, sentModel } = row.choice ?? {};
      await bench.turn("First", [], { model, effort });
      await bench.turn("Second", []);
      const request = await bench.model.sent("Second");
      expect(request.model).toMatch(sentModel ?? "");
      if (effort) expect(JSON.stringify(request.body)).toContain(`effort":"${effort}"`);
      const facts = await bench.facts();
      expect(facts.model).toBe(model);
      expect(facts.models?.length).toBeGreaterThan(1);
    },
    row.choice !== undefined,
  );

  variation(
    "a sub-agent shows as a task, asks through the same cards, and keeps out of the reply",
    async (bench) => {
      const command = row.subagentsOnlyRead ? [] : [{ tool: row.run(COMMAND) }];
      const delegation = { tool: row.delegate?.("Count the sheds", "Go and count") };
      await bench.begin("Delegate", [delegation, ...command, { text: "Seven sheds" }]);
      // Some agents ask before they delegate, too.
      for (let allowed = row.subagentsOnlyRead; !allowed; ) {
        const card = await bench.card();
        await bench.relay.answer(card, choose(card, "allow"));
        allowed = card.detail?.includes(COMMAND);
      }
      const task = await bench.finishedTask();
      await bench.idle();
      expect(task).toMatchObject({ kind: "subagent", title: "Count the sheds", status: "done" });
      expect(task.output).toContain("Seven sheds");
      if (row.subagentsOnlyRead) expect(bench.model.requests[1]?.tools).toEqual(["glob", "grep", "read"]);
      expect(await bench.replies()).not.toContain("Seven sheds");
    },
    row.delegate !== undefined,
  );

  variation(
    "a background command's result arrives after its turn",
    async (bench) => {
      const tool = row.background?.("Wait for paint", "while [ ! -e go ]; do sleep 0.1; done; echo dry now");
      await bench.turn("Start it", [{ tool }, { text: "Started" }, { text: "It has dried" }], {
        mode: "autopilot",
      });
      expect(await bench.tasks()).toMatchObject([
        { kind: "background", title: "Wait for paint", status: "running" },
      ]);
      await bench.writeFiles({ go: "" });
      expect(await bench.finishedTask()).toMatchObject({
        status: "done",
        output: expect.stringContaining("dry now"),
      });
      await bench.expectSoon(async () => (await bench.replies()).includes("It has dried"), "the late reply");
    },
    row.background !== undefined,
  );

  variation(
    "a background command shows its output while it runs, and is stopped by itself",
    async (bench) => {
      const steps = ["first", "second"].map((name) => ({
        tool: row.background?.(name, `sh server.sh ${name}`),
      }));
      await bench.writeFiles({
        "server.sh": `trap 'sleep 0.2; touch tidied; exit' TERM
          sleep 600 & echo $! > $1; sleep 0.5; echo $1 is up; wait`,
      });
      await bench.turn("Start them", steps, { mode: "autopilot" });
      const showBoth = async () =>
        (await bench.tasks()).filter(({ output }) => /is up/.test(output)).length === 2;
      await bench.expectSoon(showBoth, "the output of both");
      const [first, second] = [
        await Bun.file(bench.path("first")).text(),
        await Bun.file(bench.path("second")).text(),
      ];
      const { id: itemId } = (await bench.items()).find(({ kind }) => kind === "task");
      const params = { id: await bench.id(), itemId };
      await bench.relay.api("POST /api/conversations/:id/tasks/:itemId/stop", { params });

      await untilGone(Number(first));
      await bench.expectSoon(async () => (await bench.tasks())[0].status !== "running", "the task's end");
      expect(await bench.tasks()).toMatchObject([
        { status: "stopped", output: expect.stringContaining("first is up") },
        { status: "running" },
      ]);
      expect(isAlive(Number(second))).toBe(true);
      // The other agents end a command in their own way.
      const isEndedByBeckon = (await bench.tasks())[0].output.includes("The owner stopped");
      if (isEndedByBeckon) await bench.expectSoon(async () => bench.exists("tidied"), "its clean-up");
    },
    row.background !== undefined,
  );

  scenario(
    "work that it begins itself, once a background command has ended, is a turn that Stop ends",
    async (bench) => {
      const waiting = "while [ ! -e go ]; do sleep 0.1; done";
      const long = "echo $$ > pid.tmp; mv pid.tmp pid; sleep 600";
      await bench.turn("Build", [{ tool: row.background?.("Build", waiting) }], { mode: "autopilot" });
      bench.model.script({ tool: row.run(long) });
      await bench.writeFiles({ go: "" });
      await bench.expectSoon(async () => bench.exists("pid"), "the command's start");
      const { turn } = await bench.relay.untilState(await bench.id(), "working");
      await bench.relay.stop(await bench.id(), turn?.id);
      await bench.idle();
      await untilGone(Number(await Bun.file(bench.path("pid")).text()));
      expect((await bench.items()).at(-1)?.text).toBe("Stopped.");
    },
    row.background !== undefined,
  );

  variation(
    "after a Stop that holds, a background command that ends sets nothing off",
    async (bench) => {
      const waiting = "while [ ! -e go ]; do sleep 0.1; done";
      const hold = Promise.withResolvers().promise;
      const steps = [{ tool: row.background?.("Build", waiting) }, { text: "Endless words", hold }];
      await bench.begin("Build", steps, { mode: "autopilot" });
      await bench.expectSoon(async () => (await bench.replies()).includes("Endless"), "the first word");
      const params = { id: await bench.id() };
      const body = { id: crypto.randomUUID(), hold: true };
      await bench.relay.api("POST /api/conversations/:id/stop", { params, body });
      await bench.idle();
      bench.model.script({ tool: row.run("touch made.txt") });
      await bench.writeFiles({ go: "" });
      // Copilot ends the command along with the turn.
      const isOver = async () =>
        (await bench.items()).some(
          (item) => item.text.includes("You pressed Stop") || item.task?.status === "stopped",
        );
      await bench.expectSoon(isOver, "the notice, or the command's end");
      await bench.idle();
      expect(bench.exists("made.txt")).toBe(false);
      await bench.turn("Again", [{ when: "Again", text: "Back now" }]);
    },
    row.background !== undefined,
  );

  variation(
    "its to-do list shows",
    async (bench) => {
      await bench.turn("List it", row.todo?.("Buy paint") ?? []);
      expect((await bench.facts()).todos).toEqual([{ text: "Buy paint", status: "pending" }]);
    },
    row.todo !== undefined,
  );

  variation(
    "a large photo reaches the model as an image, and any other file by its path",
    async (bench) => {
      const photo = await largePhoto();
      expect(photo.length).toBeGreaterThan(6_000_000);
      const attachments = [
        await bench.upload("shed.jpg", photo),
        await bench.upload("gate.heic", HEIC),
        await bench.upload("notes.txt", "Blue paint"),
      ];
      await bench.turn("Look", [], { attachments });
      expect(bench.history()).toMatch(/\/uploads\/\S+\/notes\.txt/);
      expect(bench.history()).not.toContain("Blue paint");
      expect(IMAGE_DATA.test(bench.history())).toBe(!row.blind);
      const unseen = (await bench.items()).flatMap(
        ({ text }) => /does not see (\S+)\./.exec(text)?.[1] ?? [],
      );
      expect(unseen).toEqual(row.blind ? ["shed.jpg", "gate.heic"] : ["gate.heic"]);
      expect(bench.history()).toContain("embed it in your reply by its absolute path");
    },
    !row.remote,
  );

  variation(
    "compaction shows as such",
    async (bench) => {
      await bench.turn("Remember the walrus", []);
      await bench.turn("/compact", []);
      const tools = (await bench.items()).flatMap((item) => (item.kind === "tool" ? item.tool : []));
      expect(tools).toMatchObject([{ action: "compact", status: "done" }]);
    },
    row.reportsCompaction === true,
  );

  variation(
    "a path reaches the model, but an unknown command does not, and the owner is told",
    async (bench) => {
      await bench.turn("/srv/shed is a folder of mine", []);
      expect(bench.history()).toContain("/srv/shed is a folder of mine");
      const unknown = await bench.relay.send(await bench.id(), "/nonesuch now");
      await bench.relay.untilState(await bench.id(), "failed");
      expect((await bench.items()).at(-1)?.text).toContain("cannot run /nonesuch");
      expect(await bench.statusOf(unknown.id)).toBe("unsent");
      expect(bench.model.requests).toHaveLength(1);
    },
  );
});
