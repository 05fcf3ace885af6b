// Preloaded, so that the command takes launchd's path on any system.
Object.defineProperty(process, "platform", { value: "darwin" });
