// One conversation with one real agent, through a real relay, against the scripted model.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { MOUNT_PATH } from "../../server/agents/providers/cloud/repository.ts";
import type { Card } from "../../shared/cards/cards.ts";
import type { NewConversation, NewMessage } from "../../shared/conversations/commands.ts";
import { fileUrls } from "../../shared/features/files.ts";
import { withAgents } from "../rigs/agents.ts";
import { choose } from "../rigs/api-client.ts";
import { type Step, startModel } from "../rigs/model.ts";
import { type RelayOptions, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { playAgent } from "./cloud-agent.ts";
import { startCloud } from "./cloud-stand-in.ts";

export type Bench = Awaited<ReturnType<typeof openBench>>;

/** `adjust` changes how the relay is started. */
export async function openBench(
  provider: string,
  adjust = (usual: RelayOptions, _modelUrl: string) => usual,
  settings: Partial<NewConversation> = {},
) {
  const model = startModel();
  const cloud =
    provider === "claude-cloud"
      ? startCloud((session) => playAgent(session, model.url, relay.folder))
      : undefined;
  const relay = await startRelay(adjust(withAgents(cloud?.url ?? model.url, provider), model.url));
  let conversation: Promise<{ id: string }> | undefined;
  const id = async () => {
    conversation ??= relay.createConversation(provider, cloud ? { cwd: "acme/shed", ...settings } : settings);
    return (await conversation).id;
  };
  const state = async () => (await relay.conversation(await id())).state;
  const items = async () => relay.items(await id());

  /** A wait that fails shows the transcript, where the cause usually is. */
  async function expectSoon<T>(check: () => Promise<T>, what: string) {
    try {
      return await until(async () => {
        if ((await state()) === "failed") throw new Error("The turn failed.");
        return check();
      }, what);
    } catch (cause) {
      const seen = { items: await items(), cards: await relay.cards() };
      throw new Error(`No sign of ${what}: ${JSON.stringify(seen, null, 1)}`, { cause });
    }
  }

  async function begin(text: string, steps: Step[], settings: Partial<NewMessage> = {}) {
    model.script(...steps);
    const before = model.requests.length;
    const plan = (await relay.cards()).find(({ kind }) => kind === "plan");
    await relay.send(await id(), text, settings);
    // The last turn's plan stays open until the message begins, which waits for that turn's checkpoint.
    if (plan) await until(async () => !(await relay.cards()).some((card) => card.id === plan.id));
    // Starting an agent on a busy machine may take longer than `until` waits. The test's own timeout bounds
    // this.
    while (model.requests.length === before && (await state()) === "working") await Bun.sleep(50);
  }

  const tasks = async () => (await items()).flatMap((item) => (item.kind === "task" ? [item.task] : []));
  const idle = () => expectSoon(async () => (await state()) === "idle", "the turn's end");

  /** Plays a turn to its end or its plan, and gives its approvals. Each gets the first of `effects` that it offers. */
  async function play(effects: string | string[], steps: Step[], settings: Partial<NewMessage> = {}) {
    const approvals: Card[] = [];
    await begin("Go", steps, settings);
    for (;;) {
      const heard = model.requests.length;
      const next = await expectSoon(
        async () =>
          (await relay.cards())[0] ?? ((await state()) === "idle" || (model.requests.length > heard && "on")),
        "a card or the turn's end",
      );
      if (next === true || next.kind === "plan") return approvals;
      if (next === "on") continue;
      approvals.push(next);
      const offered = [effects]
        .flat()
        .find((effect) => next.choices.some((choice) => choice.effect === effect));
      await relay.answer(next, choose(next, offered));
    }
  }

  return {
    play,
    /** From here on, all of this is about a new conversation in the same folder. */
    nextConversation() {
      conversation = undefined;
    },
    /** From here on, all of this is about that conversation. */
    switchTo(id: string) {
      conversation = Promise.resolve({ id });
    },
    notices: async () => (await items()).flatMap(({ kind, text }) => (kind === "notice" ? text : [])),
    git(...args: string[]) {
      const identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
      return Bun.spawnSync(["git", ...identity, ...args], {
        cwd: relay.folder,
        env: relay.env,
      }).stdout.toString();
    },
    model,
    cloud,
    relay,
    id,
    items,
    toolStatuses: async () =>
      (await items()).flatMap((item) => (item.kind === "tool" ? item.tool.status : [])),
    expectSoon,
    begin,
    idle,
    async turn(text: string, steps: Step[], settings: Partial<NewMessage> = {}) {
      await begin(text, steps, settings);
      await idle();
    },
    card: () =>
      expectSoon(async () => {
        const now = await state();
        const [card] = await relay.cards();
        if (!card && now === "idle") throw new Error("The turn ended with no card.");
        return card;
      }, "a card"),
    replies: async () => (await items()).flatMap((item) => (item.kind === "agent" ? [item.text.trim()] : [])),
    statusOf: async (messageId: string) =>
      (await items()).flatMap((item) =>
        item.id === messageId && item.kind === "user" ? item.status : [],
      )[0],
    tasks,
    finishedTask: () =>
      expectSoon(async () => (await tasks()).find(({ status }) => status !== "running"), "a task's end"),
    facts: async () => relay.api("GET /api/conversations/:id/facts", { params: { id: await id() } }),
    /** The conversation as the model last saw it. */
    history: () => model.requests.at(-1)?.history ?? "",
    /** As the agent knows it. */
    path: (name: string) => join(cloud ? MOUNT_PATH : relay.folder, name),
    exists: (name: string) => existsSync(join(relay.folder, name)),
    async upload(name: string, body: BodyInit) {
      const uploadId = crypto.randomUUID();
      const url = `${relay.url}${fileUrls.upload(await id(), uploadId)}?name=${name}`;
      const response = await fetch(url, {
        method: "PUT",
        headers: { authorization: `Bearer ${relay.token}` },
        body,
      });
      if (!response.ok) throw new Error(`The upload failed: ${await response.text()}`);
      return uploadId;
    },
    async writeFiles(files: Record<string, string>) {
      for (const [path, text] of Object.entries(files)) {
        await Bun.write(
          path.startsWith("~/") ? join(relay.userHome, path.slice(2)) : join(relay.folder, path),
          text,
        );
      }
    },
    async [Symbol.asyncDispose]() {
      await relay.close();
      await cloud?.[Symbol.asyncDispose]();
      await model.stop();
    },
  };
}
