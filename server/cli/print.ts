import type { WorkingAgent } from "../../shared/features/settings.ts";
import type { SignInLink } from "../../shared/http/access.ts";

/** Text from an agent or a device must not carry escape sequences to a terminal. */
export function plain(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

export async function describeLink({ url, code }: SignInLink): Promise<string> {
  const { renderUnicodeCompact } = await import("uqr");
  return [
    "Open this link to sign in. It works once, for ten minutes:",
    "",
    `  ${url}`,
    "",
    renderUnicodeCompact(url, { border: 2 }),
    "",
    `Or open the app and type this code: ${code}`,
  ].join("\n");
}

export function describeStop(working: WorkingAgent[], all: boolean): string {
  if (working.length === 0) return "Beckon has stopped. No agent was working.";
  const list = working.map(
    ({ title, state }) => `  ${plain(title)}${state === "waiting" ? " (waiting for you)" : ""}`,
  );
  if (all) return ["Beckon has stopped, and has ended these agents:", ...list].join("\n");
  return [
    "Beckon has stopped. These agents are still working:",
    ...list,
    "`beckon start` picks them up again; `beckon stop --all` ends them.",
  ].join("\n");
}
