/** From the least authority to the most. */
export const modes = ["ask", "plan", "agent", "autopilot"] as const;

export type Mode = (typeof modes)[number];

export function isFreer(mode: Mode, than: Mode): boolean {
  return modes.indexOf(mode) > modes.indexOf(than);
}
