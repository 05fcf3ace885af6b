/** From the least authority to the most. */
export const modes = ["ask", "plan", "agent", "autopilot"] as const;

export type Mode = (typeof modes)[number];

export function isFreer(mode: Mode, than: Mode): boolean {
  return modes.indexOf(mode) > modes.indexOf(than);
}

export function capMode(mode: Mode, ceiling: Mode | undefined): Mode {
  return ceiling && isFreer(mode, ceiling) ? ceiling : mode;
}

/** The mode of a running turn once its conversation's has changed. Only the owner can make a running turn freer. */
export function modeAfterChange(running: Mode, wanted: Mode, byOwner: boolean): Mode {
  if (byOwner) return wanted;
  // Ask counts as stricter than Plan, but it would put on a card the changes that Plan refuses.
  return running === "plan" ? running : capMode(running, wanted);
}
