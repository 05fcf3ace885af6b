// Fetches what the tests need and the repository does not hold. A second run finds it all there.
import { installAgents } from "./agents.ts";
import { ensureChromium } from "./chromium.ts";

await installAgents();
await ensureChromium();
