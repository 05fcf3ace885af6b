import type { VNode } from "preact";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { pushHealth } from "./upkeep.ts";

export function BrokenPush(): VNode | null {
  const { isBroken, problem } = pushHealth(useRelay());
  if (!isBroken.value && !problem.value) return null;
  return (
    <Problem>
      Notifications no longer reach this device. {problem.value}{" "}
      <a href="/settings/notifications">Mend them in Settings</a>.
    </Problem>
  );
}
