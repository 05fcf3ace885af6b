// Plays the lingering of loginctl(1).
import { fail, stateIn } from "./state.ts";

const state = stateIn();
if (process.argv.includes("enable-linger")) {
  if (state.read("linger-denied", false)) fail("Could not enable linger: Access denied");
  state.write("linger", true);
} else {
  console.log(`Linger=${state.read("linger", false) ? "yes" : "no"}`);
}
