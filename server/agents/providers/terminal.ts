import type { Launch } from "../../../shared/agents/worker.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { profileOf } from "./catalog.ts";
import type { Environment } from "./profile.ts";

/** What a program needs to draw in this terminal and to open the person's editor. */
const OF_THE_TERMINAL =
  /^(COLORTERM|NO_COLOR|TERMINFO(_DIRS)?|TERM_PROGRAM\w*|TMUX\w*|(WAYLAND_)?DISPLAY|EDITOR|VISUAL|PAGER|BECKON_HOME)$/;

/** How to open a history in the agent's own terminal program, on the same account as in Beckon. */
export function terminalLaunch(launch: Launch, sessionId: string): { command: string[]; env: Environment } {
  const [program = "", ...args] = profileOf(launch.provider).terminal?.(launch, sessionId) ?? [];
  const { BECKON_INSIDE: _inside, ...env } = launch.env;
  const found = Bun.which(program, { PATH: env.PATH });
  if (!found) {
    throw new Refusal(
      "provider_unavailable",
      `${launch.label}'s terminal program "${program}" was not found. Install it.`,
    );
  }
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && OF_THE_TERMINAL.test(name)) env[name] ??= value;
  }
  return { command: [found, ...args], env };
}
