// `bun run dev`: a relay on a scratch home with sample conversations, which restarts when a source file changes.
import { EventEmitter, once } from "node:events";
import { watch } from "node:fs";
import { join } from "node:path";
import { createPuppet, type PuppetTurn } from "./rigs/puppet.ts";
import { ROOT, startRelay } from "./rigs/relay.ts";
import { asCoder, openShop } from "./screens/shop.ts";

const WATCHED = ["server", "shared", "app", "public"];
/** One save in an editor makes several events. */
const SETTLE_MS = 100;

// A signal only sets a flag, so that a start under way finishes and leaves nothing behind.
const events = new EventEmitter();
let isStopping = false;
let isEdited = false;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    isStopping = true;
    events.emit("change");
  });
}
for (const folder of WATCHED) {
  watch(join(ROOT, folder), { recursive: true }, (_event, name) => {
    isEdited ||= !name?.endsWith(".test.ts");
    events.emit("change");
  });
}

function reply(turn: PuppetTurn, text: string): void {
  turn.say(`\n\n${text} I am a sample agent: for a longer script, start a conversation with Demo.`);
  turn.end();
}

async function run(): Promise<void> {
  let hasSamples = false;
  await using puppet = await createPuppet({ onTurn: (turn) => hasSamples && reply(turn, "Noted.") });
  await using relay = await startRelay({
    config: { providers: asCoder(puppet) },
    env: { BECKON_DEV: "1" },
    showsErrors: true,
  });
  const shop = await openShop(relay, puppet);
  const push = await shop.askToPush();
  void push.decided.then(() => reply(shop.basket.turn, "Nothing was pushed."));
  void shop.databaseChosen.then(() => reply(shop.stock.turn, "Thank you."));
  hasSamples = true;
  console.log(`Home folder: ${relay.home}\nSign in: ${(await relay.link()).url}`);

  while (!isStopping) {
    if (!isEdited) await once(events, "change");
    await Bun.sleep(SETTLE_MS);
    if (!isEdited || isStopping) continue;
    isEdited = false;
    console.log("Restarting…");
    await relay.restart().then(
      (url) => console.log(`Running at ${url}`),
      () => isStopping || console.log("The relay did not start. Waiting for the next edit."),
    );
  }
}

await run().catch((error) => {
  // Ctrl-C reaches the relay too, which makes a start under way fail.
  if (!isStopping) throw error;
});
process.exit(0);
