// Preloaded into a relay. At SIGUSR2 a promise fails that nothing waits for.
process.on("SIGUSR2", () => void Promise.reject(new Error("Nobody waits for this")));
