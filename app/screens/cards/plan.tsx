// Only a choice settles a plan, and typed text goes along with whichever is picked.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Choice } from "../../../shared/cards/cards.ts";
import { Problem } from "../../ui/feedback.tsx";
import { typedText } from "./answering.ts";
import { type BodyProps, Choices, Problems, ReplyBox, SendButton } from "./controls.tsx";

export function Plan({ answering }: BodyProps): VNode {
  const reply = useRef<HTMLDivElement>(null);
  const [reminded, setReminded] = useState(false);
  const text = typedText(answering);
  const revise = answering.card.choices.find(({ effect }) => effect === "revise");

  function pick(choice: Choice): void {
    if (choice === revise && !text) {
      setReminded(true);
      reply.current?.querySelector("textarea")?.focus();
    } else {
      answering.answer({ choices: [choice.label], text });
    }
  }

  function sendText(): void {
    if (revise && text) pick(revise);
  }

  return (
    <>
      <Choices answering={answering} onPick={pick} />
      <Problems answering={answering} />
      <Problem>{reminded && !text && "Say what should change first."}</Problem>
      <div ref={reply} class="inline">
        <ReplyBox answering={answering} label="Note, or what should change" onSend={sendText} />
        {text && (
          <SendButton answering={answering} ready onSend={sendText}>
            Send feedback
          </SendButton>
        )}
      </div>
    </>
  );
}
