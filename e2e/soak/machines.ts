// Three real relays under a seeded schedule of kills and cut links. Every card is on a peer and is answered through
// the home relay: the laptop's by devices on its socket, and the server's from notifications alone.
import { machinePath } from "../../shared/features/peers.ts";
import { signInDevice } from "../rigs/device.ts";
import { type PushEndpoint, startPushService } from "../rigs/push-service.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { pair } from "../teamwork/rig.ts";
import { startBadNetwork } from "./bad-network.ts";
import { insist, type Line, startDevice } from "./device.ts";
import { readFinalState } from "./final-state.ts";
import { type Ledger, violations } from "./ledger.ts";
import { createRandom } from "./random.ts";
import { createFiles, isQuiet, keepPrompting } from "./soak.ts";

/** Notes each time that the home relay queues a push, which it otherwise forgets. */
const RECORD_QUEUED = [
  "CREATE TABLE queued (alert_id TEXT)",
  "CREATE TRIGGER queued AFTER INSERT ON pushes BEGIN INSERT INTO queued VALUES (NEW.alert_id); END",
];

/** Each round kills each relay and cuts each link once, in an order that the seed chooses. */
export async function soakMachines({
  seed,
  rounds,
  conversations,
}: {
  seed: number;
  rounds: number;
  conversations: number;
}) {
  const random = (stream: string) => createRandom(seed, stream);
  await using stack = new AsyncDisposableStack();
  const service = stack.use(startPushService());
  const home = stack.use(await startRelay({ config: { name: "home", ...service.config } }));
  for (const sql of RECORD_QUEUED) home.query(sql);
  const network = stack.use(await startBadNetwork(home.url, random("network")));
  const phone = service.subscribe();
  const subscription = { ...phone.subscription, topics: ["questions"], hideText: false };
  await (await signInDevice(home)).request("PUT", "/api/push/subscription", subscription);
  const over = new AbortController();
  let isPrompting = true;

  async function startPeer(name: string) {
    const files = stack.use(createFiles());
    const relay = stack.use(await startRelay({ config: { name, providers: files.providers } }));
    const link = stack.use(await pair(home, relay, "read", undefined, { there: true }));
    const line: Line = {
      url: network.url + machinePath(link.peer.id),
      token: home.token,
      signal: over.signal,
    };
    const ledger: Ledger = { agents: [], answers: [], prompts: [] };
    const ids: string[] = [];
    while (ids.length < conversations) ids.push((await relay.createConversation("soak")).id);
    return { name, files, relay, link, line, ledger, ids };
  }

  const peers = [await startPeer("laptop"), await startPeer("server")] as const;
  const [laptop, server] = peers;
  stack.defer(() => over.abort());
  const prompting = peers.flatMap(({ relay, line, ledger, ids }) =>
    ids.map((id, index) => keepPrompting(relay, line, ledger, id, index, () => isPrompting)),
  );
  const devices = [
    ...["Phone", "Tablet"].map((name) => startDevice(name, laptop.line, random(name), laptop.ledger)),
    answerNotifications(phone, server.link.peer.id, server.line, server.ledger),
  ];

  const schedule = random("faults");
  const kill = (relay: TestRelay) => () => relay.restart();
  const cut = (link: typeof laptop.link) => async () => {
    // A lost reply leaves the peer having done what the home relay cannot know of.
    if (schedule.below(2) === 0) link.cut();
    else void link.lose("reply", /^POST /);
    await Bun.sleep(50 + schedule.below(400));
    link.restore();
  };
  for (let round = 0; round < rounds; round += 1) {
    const faults = [kill(home), ...peers.flatMap(({ relay, link }) => [kill(relay), cut(link)])];
    while (faults.length > 0) {
      // Each fault must find work under way, and a lost push would stop the server's here.
      const before = peers.map(({ ledger }) => ledger.answers.length);
      await until(
        () => peers.every(({ ledger }, index) => ledger.answers.length > before[index]),
        "answers on both peers",
      );
      await Bun.sleep(schedule.below(100));
      await faults.splice(schedule.below(faults.length), 1)[0]?.();
    }
  }

  isPrompting = false;
  await Promise.all(prompting);
  for (const { relay, line } of peers) await until(() => isQuiet(relay, line)).catch(() => undefined);
  await until(() => devices.every((device) => device.isSettled())).catch(() => undefined);
  over.abort();

  const shown = phone.received.flatMap(({ message }) => (message.type === "show" ? message.tag : []));
  const found = home
    .query<{ alert_id: string }>("SELECT alert_id FROM queued GROUP BY alert_id HAVING count(*) > 1")
    .map(({ alert_id }) => `queued twice: ${alert_id}`);
  // Killed between a push service's answer and noting it, a relay sends that one push again. It has the same tag.
  const sentAgain = shown.length - new Set(shown).size;
  if (sentAgain > rounds)
    found.push(`${sentAgain} pushes sent again after ${rounds} kills of the home relay`);
  let cards = 0;
  for (const { name, relay, ids, ledger, files } of peers) {
    ledger.agents = files.readLedger();
    const finalState = await readFinalState(relay, ids, ledger);
    cards += finalState.history.length;
    const undelivered = finalState.history.filter(({ delivery }) => delivery !== "delivered");
    const all = [
      ...violations(ledger, finalState),
      ...undelivered.map(({ question }) => `not delivered: ${question}`),
    ];
    found.push(...all.map((violation) => `${name}: ${violation}`));
  }
  const counts = {
    cards,
    pushes: shown.length,
    sentAgain,
    kills: 3 * rounds,
    cuts: 2 * rounds,
    networkFaults: network.faults(),
  };
  return { counts, violations: found };
}

/** A device that knows only what its notifications say, as a service worker does. */
function answerNotifications(phone: PushEndpoint, machineId: string, line: Line, ledger: Ledger) {
  const pressed = new Set<string>();
  let underWay = 0;

  async function press(cardId: string, question: string, button: string | undefined): Promise<void> {
    pressed.add(cardId);
    underWay += 1;
    const answer = button ?? `A notification answers ${question}`;
    const body = { id: crypto.randomUUID(), ...(button ? { choices: [button] } : { text: answer }) };
    if ((await insist(line, `/api/cards/${cardId}/answer`, body)) === 200)
      ledger.answers.push({ question, answer });
    underWay -= 1;
  }

  async function watch(): Promise<void> {
    for (let read = 0; !line.signal.aborted; await Bun.sleep(10)) {
      for (; read < phone.received.length; read += 1) {
        const { card, body } = phone.received[read].message;
        if (card?.machineId === machineId && !pressed.has(card.id))
          void press(card.id, body, card.buttons[0]);
      }
    }
  }

  void watch();
  return { isSettled: () => underWay === 0 };
}
