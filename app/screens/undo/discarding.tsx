import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FileDiff, HunkRange } from "../../../shared/features/changes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { useAction } from "../../ui/use-action.ts";
import { UndoSheet } from "./undo-sheet.tsx";

/** After a discard, the next hunk's button slides under the thumb. */
const DOUBLE_TAP_MS = 700;

/** Discards a file's changes, or one hunk of them. */
export type Discard = (diff: FileDiff, hunk?: HunkRange) => void;

/** A discard asks nothing first. `outcome` says what the last one did, and offers to undo it. */
export function useDiscarding(
  id: string,
  refresh: () => void,
): { discard: Discard; isBusy: boolean; outcome?: VNode } {
  const relay = useRelay();
  const action = useAction();
  const [last, setLast] = useState<{ id: string; text?: string }>();
  const [needsYes, setNeedsYes] = useState(false);
  const [isGuarded, setIsGuarded] = useState(false);
  const isBusy = isGuarded || action.busy;

  function run(request: () => Promise<typeof last>): void {
    setIsGuarded(true);
    setTimeout(setIsGuarded, DOUBLE_TAP_MS, false);
    void action.run(() => request().then(setLast).finally(refresh));
  }

  // Each request names what it changes, so one that is made twice is refused the second time.
  const discard: Discard = ({ file: { path, oldPath }, version }, hunk) =>
    run(() =>
      relay.call("POST /api/conversations/:id/discard", {
        params: { id },
        body: { id: newId(), path, oldPath, hunk, version },
      }),
    );

  const undo = (messageId: string): void =>
    run(async () => {
      try {
        await relay.call("POST /api/conversations/:id/undo", {
          params: { id },
          body: { id: newId(), messageId },
        });
        return undefined;
      } catch (error) {
        if (!(error instanceof Refusal && error.details.paths)) throw error;
        setNeedsYes(true);
        return last;
      }
    });

  function closeSheet(): void {
    setNeedsYes(false);
    setLast(undefined);
    refresh();
  }

  const conversation = needsYes && relay.overview.conversations.value.get(id);
  const undoable = last && (
    <div class="undo-item">
      <p class="notice as-typed" role="status">
        {last.text}
      </p>
      <button type="button" class="button plain" disabled={isBusy} onClick={() => undo(last.id)}>
        Undo
      </button>
      {conversation && (
        <UndoSheet
          conversation={conversation}
          item={{ id: last.id, kind: "undo", text: "", isDiscard: true }}
          onClose={closeSheet}
        />
      )}
    </div>
  );
  const outcome = action.problem ? (
    <>
      <Problem>{action.problem}</Problem>
      {undoable}
    </>
  ) : (
    undoable
  );
  return { discard, isBusy, outcome };
}
