import type { DriverEvent } from "./driver.ts";

export function freshStartNotice(label: string, cause: string): DriverEvent {
  const text = `${label} could not resume this conversation, so it starts afresh and remembers nothing above. ${cause}`;
  return { type: "notice", level: "warning", text };
}
