import type { ComponentChildren, VNode } from "preact";
import { Problem } from "./feedback.tsx";
import { Sheet } from "./sheet.tsx";
import { useAction } from "./use-action.ts";

interface ConfirmProps {
  title: string;
  /** The button's label. */
  verb: string;
  onConfirm(): Promise<unknown>;
  onClose(): void;
  /** What will happen. */
  children: ComponentChildren;
}

/** Asks before something that cannot be undone. */
export function Confirm({ title, verb, onConfirm, onClose, children }: ConfirmProps): VNode {
  const action = useAction();
  const confirm = (): Promise<void> => action.run(() => onConfirm().then(onClose));
  return (
    <Sheet title={title} onClose={onClose}>
      <p>{children}</p>
      <Problem>{action.problem}</Problem>
      <button type="button" class="button danger" disabled={action.busy} onClick={confirm}>
        {verb}
      </button>
    </Sheet>
  );
}
