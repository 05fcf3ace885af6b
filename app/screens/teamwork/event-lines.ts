export interface EventLine {
  /** As in "Finished: Review the parser". */
  headline: string;
  detail?: string;
}

const HEADLINES: Record<string, string> = {
  question_asked: "Asked",
  question_answered: "Answered",
  error: "Failed",
  turn_end: "Finished",
  subagent_finished: "Sub-agent finished",
  task_started: "Task started",
  task_finished: "Task finished",
  task_failed: "Task failed",
  stalled: "Stalled",
  all_idle: "All idle",
  heartbeat: "Still working",
  relay_restarted: "Relay restarted",
  link_lost: "Link lost",
  link_restored: "Link restored",
  subscription_ended: "Watch ended",
};

export function eventInWords(type: string): string {
  return HEADLINES[type] ?? type.replaceAll("_", " ");
}

/**
 * Turns the event lines that an agent was sent into text for the owner. Each line is a type, then fields as
 * name="JSON string".
 */
export function readEventLines(message: string): EventLine[] {
  return message.split("\n").map((marked) => {
    const line = marked.replace("[relay event] ", "");
    const pairs = [...line.matchAll(/ (\w+)=("(?:[^"\\]|\\.)*")/g)];
    const fields: Record<string, string | undefined> = Object.fromEntries(
      pairs.map(([, name, value]) => [name, JSON.parse(value ?? "")]),
    );
    const { status, title, relay, question, answer, preview, error, reason, cause, note } = fields;
    const wasClosed = status === "closed" || status === "expired";
    const what = wasClosed
      ? "Question closed"
      : status === "stopped"
        ? "Stopped"
        : HEADLINES[line.split(" ", 1)[0] ?? ""];
    if (!what) return { headline: line };
    const who = [title, relay !== "this" && `@${relay}`].filter(Boolean).join(" ");
    const detail =
      [question, answer].filter(Boolean).join(" → ") || (preview ?? error ?? reason ?? cause ?? note);
    return { headline: who ? `${what}: ${who}` : what, detail };
  });
}
