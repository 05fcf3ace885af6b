// Preloaded into the soak's relay. A file holds how far its clock is off, since a test may not set the machine's.
import { readFileSync } from "node:fs";

const realNow = Date.now;
const read = () => Number(readFileSync(process.env.SOAK_CLOCK ?? "", "utf8"));
let offset = read();

setInterval(() => {
  offset = read();
}, 100).unref();
Date.now = () => realNow() + offset;
