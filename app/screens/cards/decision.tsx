// Approvals and plans: only a choice settles them, and typed text goes along with whichever is picked.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Choice } from "../../../shared/cards/cards.ts";
import { Problem } from "../../ui/feedback.tsx";
import { typedText } from "./answering.ts";
import { type BodyProps, Choices, Problems, ReplyBox, SendButton } from "./controls.tsx";

export function Approval({ answering }: BodyProps): VNode {
  return (
    <Decision answering={answering} sentAs="deny" box="Note, or reason for denying" button="Send denial" />
  );
}

export function Plan({ answering }: BodyProps): VNode {
  return (
    <Decision
      answering={answering}
      sentAs="revise"
      box="Note, or what should change"
      button="Send feedback"
      whenEmpty="Say what should change first."
    />
  );
}

interface DecisionProps extends BodyProps {
  /** The choice that is picked by the button beside the text box. */
  sentAs: Choice["effect"];
  box: string;
  button: string;
  /** Shown when that choice is picked without text, if it needs some. */
  whenEmpty?: string;
}

function Decision({ answering, sentAs, box, button, whenEmpty }: DecisionProps): VNode {
  const reply = useRef<HTMLDivElement>(null);
  const [reminded, setReminded] = useState(false);
  const text = typedText(answering);
  const withText = answering.card.choices.find((choice) => choice.effect === sentAs);

  function pick(choice: Choice): void {
    if (choice === withText && whenEmpty && !text) {
      setReminded(true);
      reply.current?.querySelector("textarea")?.focus();
    } else {
      answering.answer({ choices: [choice.label], text });
    }
  }

  function sendText(): void {
    if (withText && text) pick(withText);
  }

  return (
    <>
      <Choices answering={answering} onPick={pick} />
      <Problems answering={answering} />
      <Problem>{reminded && !text && whenEmpty}</Problem>
      {withText && (
        <div ref={reply} class="inline">
          <ReplyBox answering={answering} label={box} onSend={sendText} />
          {text && (
            <SendButton answering={answering} ready onSend={sendText}>
              {button}
            </SendButton>
          )}
        </div>
      )}
    </>
  );
}
