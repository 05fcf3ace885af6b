// The soak's three relays, their devices, and the faults that befall them.
//
//   home    Devices reach the others through it. Its clock is true, as checkpoints and hooks compare it with files' times.
//   laptop  A peer whose clock jumps, and whose own pushes are refused at times.
//   server  A peer whose cards are answered from the home relay's notifications alone. Its agents are never killed.
import { machinePath } from "../../shared/features/peers.ts";
import { pushTopics } from "../../shared/sync/push.ts";
import { signInDevice } from "../rigs/device.ts";
import { startPushService } from "../rigs/push-service.ts";
import { pair } from "../teamwork/rig.ts";
import { startBadNetwork } from "./bad-network.ts";
import { answerNotifications, startDevice } from "./device.ts";
import { type Kill, killAgent, killRelay, killSeveral, killWorker } from "./kills.ts";
import { type Machine, startMachine } from "./machine.ts";
import { type Activity, atTheTerminal, prompting, ruling, runningJobs, undoing, waking } from "./owner.ts";
import { createRandom } from "./random.ts";

export const HOUR_MS = 3600_000;

/** Notes each time that the home relay queues a push, which it otherwise forgets. */
const RECORD_QUEUED = [
  "CREATE TABLE queued (alert_id TEXT)",
  "CREATE TRIGGER queued AFTER INSERT ON pushes BEGIN INSERT INTO queued VALUES (NEW.alert_id); END",
];

export type World = Awaited<ReturnType<typeof startWorld>>;

/** `conversations` is how many the home relay and the laptop each keep prompting. */
export async function startWorld(seed: number, conversations: number) {
  const random = (stream: string) => createRandom(seed, stream);
  await using stack = new AsyncDisposableStack();
  const service = stack.use(startPushService());
  const over = new AbortController();
  // After a jump of the clock, a reminder would look like a push that was sent twice.
  const config = { push: { ...service.config.push, reminderSeconds: 24 * 3600 } };
  const start = async (name: string) => stack.use(await startMachine(name, config, over.signal));
  const [home, laptop, server] = [await start("home"), await start("laptop"), await start("server")];
  for (const sql of RECORD_QUEUED) home.relay.query(sql);
  const network = stack.use(await startBadNetwork(home.relay.url, random("network")));
  home.line.url = network.url;
  stack.defer(() => over.abort());

  async function join(peer: Machine) {
    const link = stack.use(await pair(home.relay, peer.relay, "read", undefined, { there: true }));
    Object.assign(peer.line, { url: network.url + machinePath(link.peer.id), token: home.relay.token });
    return link;
  }

  async function subscribe({ relay }: Machine, topics: readonly string[]) {
    const phone = service.subscribe();
    const subscription = { ...phone.subscription, topics, hideText: false };
    await (await signInDevice(relay)).request("PUT", "/api/push/subscription", subscription);
    return phone;
  }

  const links = [await join(laptop), await join(server)];
  const [phone, refusing] = [await subscribe(home, ["questions"]), await subscribe(laptop, pushTopics)];
  const racing = (machine: Machine, names: string[]) =>
    names.map((name) => startDevice(name, machine, random(`${machine.name}/${name}`)));
  const devices = [
    racing(home, ["Phone", "Tablet", "Desktop"]),
    racing(laptop, ["Phone", "Tablet"]),
    [answerNotifications(phone, links[1].peer.id, server)],
  ];

  const busy: Activity[] = Array(conversations).fill(prompting);
  const activities: [Machine, Activity[]][] = [
    [home, [...busy, ruling, waking, undoing, atTheTerminal]],
    [laptop, [...busy, ruling, runningJobs]],
    [server, [prompting]],
  ];
  const steps = await Promise.all(
    activities.flatMap(([machine, all]) =>
      all.map((activity, index) => activity(machine, random(`${machine.name}/${index}`))),
    ),
  );

  const schedule = random("faults");
  const kills: { machine: Machine; kind: string }[] = [];
  const happened = { cuts: 0, clockJumps: 0 };
  const killing = (machine: Machine) => (kill: Kill) => async () => {
    for (const kind of await kill(machine.relay, schedule)) kills.push({ machine, kind });
  };
  const cutting = (link: (typeof links)[number]) => async () => {
    // A lost reply leaves the peer having done what the home relay cannot know of.
    if (schedule.below(2) === 0) link.cut();
    else void link.lose("reply", /^POST /);
    await Bun.sleep(50 + schedule.below(400));
    link.restore();
    happened.cuts += 1;
  };
  const faults = [
    ...[killRelay, killSeveral, killWorker, killAgent, killAgent].map(killing(home)),
    ...[killRelay, killSeveral, killWorker, killAgent].map(killing(laptop)),
    killing(server)(killRelay),
    ...links.map(cutting),
    () => refusing.answerWith({ status: schedule.pick([429, 500, 503]) }),
    () => {
      // Forward past every card's expiry, or back.
      laptop.moveClock(schedule.pick([9 * HOUR_MS, HOUR_MS, -HOUR_MS, -60_000]));
      happened.clockJumps += 1;
    },
  ];
  const undrawn: typeof faults = [];

  /** Killed between a push service's answer and noting it, a relay sends that one push again. It has the same tag. */
  function* checkPushes() {
    const shown = phone.received.flatMap(({ message }) => (message.type === "show" ? message.tag : []));
    const sentAgain = shown.length - new Set(shown).size;
    const restarts = kills.filter(({ machine, kind }) => machine === home && kind === "relay").length;
    if (sentAgain > restarts)
      yield `${sentAgain} pushes sent again after ${restarts} kills of the home relay`;
    const twice = "SELECT alert_id FROM queued GROUP BY alert_id HAVING count(*) > 1";
    for (const { alert_id } of home.relay.query<{ alert_id: string }>(twice))
      yield `push queued twice: ${alert_id}`;
  }

  const owned = stack.move();
  return {
    home,
    laptop,
    server,
    machines: [home, laptop, server],
    devices: devices.flat(),
    steps,
    kills,
    schedule,
    checkPushes,
    cards: () => devices.reduce((sum, rivals) => sum + Math.max(...rivals.map(({ seen }) => seen.size)), 0),
    /** Each fault comes once, in an order that the seed chooses, before any comes again. */
    async nextFault(): Promise<void> {
      if (undrawn.length === 0) undrawn.push(...faults);
      await undrawn.splice(schedule.below(undrawn.length), 1)[0]?.();
    },
    otherFaults: () => ({
      "faulty connections": network.faults(),
      "cut links": happened.cuts,
      "refused pushes": refusing.received.filter(({ status }) => status !== 201).length,
      "clock jumps": happened.clockJumps,
    }),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
