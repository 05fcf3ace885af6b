export const SCHEDULES_PATH = "/settings/schedules";
/** Stands for a schedule's id in the address of the editor for a new one. */
export const NEW_SCHEDULE = "new";

/** A new one may begin with a `conversation`, or with what is in New if `from` is "new". */
export function schedulePath(id: string, start?: { conversation: string } | { from: "new" }): string {
  return start ? `/schedules/${id}?${new URLSearchParams(start)}` : `/schedules/${id}`;
}
