// Decides when an alert is pushed, and when it is pushed again. Pure.

/** `new`: not yet known to be seen. `watched`: an open card, not pushed yet, that a device in the foreground shows. */
export type Stage = "new" | "watched" | "sent";

interface Alert {
  stage: Stage;
  /** When it reached this stage. */
  since: number;
  reminded: boolean;
  /** It is not pushed before this, since someone may be at its terminal. */
  heldUntil?: number;
}

interface Attention {
  /** Until when a device counts as in the foreground; in the past if none does. */
  watchedUntil: number;
  /** Whether a device in the foreground has displayed this alert's event. */
  isSeen: boolean;
}

type Step = { do: "push" | "remind" | "watch" } | { do: "wait"; until?: number };

/** How long a device in the foreground has to acknowledge, and how long one that reloads has to come back. */
const ACKNOWLEDGE_MS = 3000;

export function nextStep(
  alert: Alert,
  { watchedUntil, isSeen }: Attention,
  reminderMs: number,
  now: number,
): Step {
  const at = (time: number, action: "push" | "remind"): Step => {
    const until = Math.max(time, alert.heldUntil ?? 0);
    return until <= now ? { do: action } : { do: "wait", until };
  };
  if (isSeen && alert.stage === "new") return { do: "watch" };
  switch (alert.stage) {
    case "new":
      return at(watchedUntil > now ? alert.since + ACKNOWLEDGE_MS : now, "push");
    case "watched":
      return at(watchedUntil + ACKNOWLEDGE_MS, "push");
    case "sent":
      if (alert.reminded) return { do: "wait" };
      // The one reminder waits for as long as the owner is looking.
      return at(Math.max(alert.since + reminderMs, isSeen ? watchedUntil + ACKNOWLEDGE_MS : 0), "remind");
  }
}
