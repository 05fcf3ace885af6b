// Claude Code on a subscription whose five-hour window is used up.
import { DUMMY_KEY, fencedIn, withAgents } from "../rigs/agents.ts";
import type { Step } from "../rigs/model.ts";

/** Options for `startRelay`. */
export function withSubscription(modelUrl: string) {
  const env = { ...fencedIn(modelUrl), ANTHROPIC_BASE_URL: modelUrl, CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY };
  return { ...withAgents(modelUrl, "claude"), config: { providers: { claude: { env } } } };
}

/** The model's refusal. `reset` is in seconds since 1970. */
export function limitReached(reset: number): Step {
  const limits = {
    status: "rejected",
    reset,
    "representative-claim": "five_hour",
    "5h-utilization": 1,
    "5h-reset": reset,
  };
  const headers = Object.fromEntries(
    Object.entries(limits).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
  return { status: 429, text: "Limit reached", headers };
}
