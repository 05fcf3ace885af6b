/** Anything shorter is a setting with a misleading name, and masking it would mangle ordinary text. */
const SHORTEST_SECRET = 12;

/** Returns a function that masks keys in an event. Agents repeat them in errors, and commands print them. */
export function createMask(secrets: string[]): <Event>(event: Event) => Event {
  const long = secrets.filter((secret) => secret.length >= SHORTEST_SECRET);
  const mask = (_key: string, value: unknown): unknown =>
    typeof value === "string"
      ? long.reduce((text, secret) => text.replaceAll(secret, "[secret]"), value)
      : value;
  return (event) => (long.length === 0 ? event : JSON.parse(JSON.stringify(event, mask)));
}
