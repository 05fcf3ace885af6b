/** Whether a parsed JSON or TOML value is an object with keys, as opposed to an array or a scalar. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
