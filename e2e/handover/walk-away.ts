// A relay with a phone that takes pushes, beside which an agent runs in a plain terminal.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Answer, Card } from "../../shared/cards/cards.ts";
import { pushTopics } from "../../shared/sync/push.ts";
import { withAgents } from "../rigs/agents.ts";
import { signInDevice } from "../rigs/device.ts";
import { type Step, startModel } from "../rigs/model.ts";
import { startPushService } from "../rigs/push-service.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import type { Terminal } from "./desk.ts";

export type Desk = Awaited<ReturnType<typeof setUpDesk>>;

export async function setUpDesk(provider: string, terminalHoldSeconds = 1) {
  const model = startModel();
  const service = startPushService();
  const { agents, config } = withAgents(model.url, provider);
  const push = { ...service.config.push, terminalHoldSeconds };
  const relay = await startRelay({ agents, config: { ...config, push } });
  const phone = service.subscribe();
  const subscription = { ...phone.subscription, topics: pushTopics, hideText: false };
  await (await signInDevice(relay)).request("PUT", "/api/push/subscription", subscription);

  const rows = async () => (await relay.api("GET /api/conversations")).conversations;
  const pushes = (): string[] => phone.received.flatMap(({ message }) => message.body ?? []);
  /** A card as it ended, once its answer is no longer on its way. */
  const settled = ({ id }: Card) =>
    until(async () => (await relay.history()).find((card) => card.id === id && card.delivery !== "pending"));

  return {
    relay,
    model,
    rows,
    pushes,
    settled,
    pushed: (words: string) =>
      until(() => pushes().find((body) => body.includes(words)), `a push of ${words}`),
    made: (name: string): boolean => existsSync(join(relay.folder, name)),
    /** The one conversation that is in a terminal, once it is in this state there. */
    inTerminal: (state: string) =>
      until(
        async () => (await rows()).find(({ terminal }) => terminal?.state === state),
        `${state} in a terminal`,
      ),
    untilBack: (id: string) =>
      until(async () => !(await relay.conversation(id)).lent, "the conversation's return"),
    takeOver: (id: string) => relay.request("DELETE", `/api/conversations/${id}/loan`),
    said: async (id: string): Promise<string[]> =>
      (await relay.items(id))
        .filter(({ kind }) => kind === "user" || kind === "agent")
        .map(({ text }) => text.trim()),
    /** Types a prompt, to which the model replies with these steps. */
    async prompt(terminal: Terminal, text: string, ...steps: Step[]): Promise<void> {
      model.script(...steps);
      await terminal.type(text, () => model.requests.some(({ history }) => history.includes(text)));
    },
    async answer(card: Card, answer: Answer) {
      await relay.answer(card, answer);
      return settled(card);
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await relay.close();
      service.stop();
      await model.stop();
    },
  };
}
