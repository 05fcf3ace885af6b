// Asks a relay for its health every millisecond. It is a thread, so that the benchmark's own work delays no request.
import { parentPort, workerData } from "node:worker_threads";
import { timed } from "./figures.ts";

const ask = async () => (await fetch(workerData)).text();
let isWanted = true;
parentPort?.once("message", () => {
  isWanted = false;
});

await ask();
parentPort?.postMessage("ready");
let longest = 0;
while (isWanted) {
  longest = Math.max(longest, await timed(ask));
  await Bun.sleep(1);
}
parentPort?.postMessage(longest);
