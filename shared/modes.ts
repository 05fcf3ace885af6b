/** From the least authority to the most. */
export const modes = ["ask", "plan", "agent", "autopilot"] as const;

export type Mode = (typeof modes)[number];
