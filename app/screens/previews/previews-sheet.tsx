import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { Fetched } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { readTarget } from "./addresses.ts";
import { PreviewCard } from "./preview-card.tsx";
import { publish, usePreviews } from "./publishing.ts";

const LIFETIMES = [
  ["When I close it", 0],
  ["After an hour", 3600],
  ["After a day", 86_400],
  ["After a week", 604_800],
] as const;

/** A conversation's open previews, and a form for another. */
export function PreviewsSheet({
  conversationId,
  onClose,
}: {
  conversationId: string;
  onClose(): void;
}): VNode {
  const relay = useRelay();
  return (
    <Sheet title="Previews" onClose={onClose}>
      <Fetched from={usePreviews(conversationId)}>
        {({ status, previews }) => (
          <>
            {previews.map((preview) => (
              <PreviewCard key={preview.id} preview={preview} />
            ))}
            {status.running ? (
              <NewPreview conversationId={conversationId} />
            ) : (
              <>
                <p>A preview is a link to a dev server or a folder on the relay's machine.</p>
                <a class="button primary" href={relay.link("/settings/previews")}>
                  Set up previews
                </a>
              </>
            )}
          </>
        )}
      </Fetched>
    </Sheet>
  );
}

function NewPreview({ conversationId }: { conversationId: string }): VNode {
  const relay = useRelay();
  const [target, setTarget] = useState("");
  const [seconds, setSeconds] = useState(0);
  const action = useAction();

  async function submit(): Promise<void> {
    await publish(relay, conversationId, {
      ...readTarget(target.trim()),
      expiresInSeconds: seconds || undefined,
    });
    setTarget("");
  }

  return (
    <Form class="stack" onSubmit={() => action.run(submit)}>
      <label class="field">
        Port or folder
        <input
          {...verbatim}
          placeholder="5173 or dist"
          value={target}
          onInput={(event) => setTarget(event.currentTarget.value)}
        />
      </label>
      <label class="field">
        The link ends
        <select value={seconds} onChange={(event) => setSeconds(Number(event.currentTarget.value))}>
          {LIFETIMES.map(([words, value]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      </label>
      <Problem>{action.problem}</Problem>
      <button type="submit" class="button primary" disabled={action.busy || target.trim() === ""}>
        Publish
      </button>
    </Form>
  );
}
