import { withAgents } from "../rigs/agents.ts";
import { startModel } from "../rigs/model.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { compare, report, timed } from "./figures.ts";

/** How long a short message takes to type. */
const TYPING_MS = 4000;

export async function headStart(): Promise<void> {
  const model = startModel();
  await using relay = await startRelay(withAgents(model.url, "claude"));
  const git = (...args: string[]) => Bun.$`git -C ${relay.folder} ${args}`.env({ PATH: "/usr/bin" }).quiet();
  await git("init");
  await git("-c", "user.name=A", "-c", "user.email=a@localhost", "commit", "--allow-empty", "-m", "First");
  const planned = { provider: "claude", cwd: relay.folder };

  async function sendMs(id: string, { isNew, types }: { isNew: boolean; types: boolean }): Promise<number> {
    if (types) {
      await relay.api("POST /api/conversations/:id/head-start", { params: { id }, body: { planned } });
      await Bun.sleep(TYPING_MS);
    }
    const words = `Task ${crypto.randomUUID()}`;
    const ms = await timed(async () => {
      if (isNew) await relay.createConversation("claude", { id });
      await relay.send(id, words);
      await model.sent(words);
    });
    await relay.untilState(id, "idle");
    for (const { pid } of relay.workers()) process.kill(pid, "SIGTERM");
    await until(() => relay.workers().length === 0);
    return ms;
  }

  const resting = crypto.randomUUID();
  await sendMs(resting, { isNew: true, types: false });
  for (const isNew of [true, false]) {
    const send = (types: boolean) => () => sendMs(isNew ? crypto.randomUUID() : resting, { isNew, types });
    const [value, baseline] = await compare(5, send(true), send(false));
    const what = `Send, to the model's first request, for a ${isNew ? "new" : "resting"} Claude conversation`;
    report({ what, value, unit: "ms", baseline, against: "a cold start", target: { mostTimes: 0.25 } });
  }
  await model.stop();
}
