import type { VNode } from "preact";
import { Problem } from "../../ui/feedback.tsx";
import { pushIsBroken, pushProblem } from "./upkeep.ts";

export function BrokenPush(): VNode | null {
  if (!pushIsBroken.value && !pushProblem.value) return null;
  return (
    <Problem>
      Notifications no longer reach this device. {pushProblem.value}{" "}
      <a href="/settings/notifications">Mend them in Settings</a>.
    </Problem>
  );
}
