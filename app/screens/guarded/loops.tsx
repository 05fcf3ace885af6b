import type { VNode } from "preact";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { LoopStatus } from "../../../shared/features/guarded.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";

interface Props {
  loops: LoopStatus[];
  chosen?: string;
  onChoose(name: string): void;
}

export function LoopPicker({ loops, chosen, onChoose }: Props): VNode {
  return (
    <div class="group" role="radiogroup" aria-label="Loop">
      {loops.map(({ name, description, unavailable }) => (
        <Option
          key={name}
          type="radio"
          name="loop"
          label={name}
          description={unavailable ? <span class="warning">{unavailable}</span> : description}
          checked={name === chosen}
          onChange={() => onChoose(name)}
        />
      ))}
    </div>
  );
}

export function LoopSheet({ conversation, onClose }: { conversation: Conversation; onClose(): void }): VNode {
  const relay = useRelay();
  const offer = useResource(() => relay.call("GET /api/loops"));
  const action = useAction();

  async function choose(loop: string): Promise<void> {
    const params = { id: conversation.id };
    relay.overview.addConversations([
      await relay.call("PATCH /api/conversations/:id", { params, body: { loop } }),
    ]);
    onClose();
  }

  return (
    <Sheet title="Loop" onClose={onClose}>
      <Fetched from={offer}>
        {({ loops }) => (
          <LoopPicker
            loops={loops}
            chosen={conversation.loop}
            onChoose={(loop) => action.run(() => choose(loop))}
          />
        )}
      </Fetched>
      <Problem>{action.problem}</Problem>
      <p class="hint">A loop is a prompt and a set of tools. It can change between turns.</p>
    </Sheet>
  );
}
