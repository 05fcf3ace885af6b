// Preloaded into a relay. At SIGUSR2 the clock jumps an hour and no timer fires, as when the host has slept.
const realNow = Date.now;
let sleptMs = 0;

Date.now = () => realNow() + sleptMs;
process.on("SIGUSR2", () => {
  sleptMs += 3600_000;
  console.log("Slept");
});
