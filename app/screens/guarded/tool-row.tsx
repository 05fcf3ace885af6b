import type { VNode } from "preact";
import { inWords, type ToolStatus } from "../../../shared/features/guarded.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { useAction } from "../../ui/use-action.ts";

export function ToolRow({ tool }: { tool: ToolStatus }): VNode {
  const { name, description, touches, unavailable, changed, loops, file } = tool;
  const mark = markOf(tool);
  return (
    <li>
      <details class="tool">
        <summary class="row">
          <RowText title={name}>
            {unavailable ? <span class="warning">{unavailable}</span> : inWords(touches) || "touches nothing"}
          </RowText>
          {mark && <span class="tag warning">{mark}</span>}
          <Icon name="down" />
        </summary>
        <div class="stack">
          {description && <p>{description}</p>}
          {unavailable && touches.length > 0 && <p class="muted">It {inWords(touches)}.</p>}
          {loops.length > 0 && <p class="muted">In the loops: {loops.join(", ")}</p>}
          {file && <code>{file}</code>}
          {changed && <Trust name={name} />}
        </div>
      </details>
    </li>
  );
}

function markOf({ unavailable, changed, loops, enforcement }: ToolStatus): string | undefined {
  if (unavailable) return undefined;
  if (changed) return "changed";
  if (loops.length === 0) return "in no loop";
  return enforcement === "declared" ? "declared" : undefined;
}

function Trust({ name }: { name: string }): VNode {
  const relay = useRelay();
  const { run, busy, problem } = useAction();
  return (
    <>
      <p class="warning">
        Its server has added or altered it, so it asks even where a loop grants that server.
      </p>
      <Problem>{problem}</Problem>
      <button
        type="button"
        class="button"
        disabled={busy}
        onClick={() => run(() => relay.call("POST /api/tools/:name/trust", { params: { name } }))}
      >
        Trust it as it is now
      </button>
    </>
  );
}
