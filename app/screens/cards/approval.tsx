// An approval is small: Deny and Allow side by side, one line to remember it, and the rest on request.
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { Choice } from "../../../shared/cards/cards.ts";
import { verbatim } from "../../ui/form.tsx";
import { Icon } from "../../ui/icon.tsx";
import { shortcutAt, typedText } from "./answering.ts";
import { type BodyProps, Choices, Problems, ReplyBox } from "./controls.tsx";

export function Approval({ answering }: BodyProps): VNode {
  const { card, draft, guarded, sending } = answering;
  const id = useId();
  const text = typedText(answering);
  const [isOpened, setOpened] = useState(Boolean(text));
  // What was typed goes along with the answer, so it is never out of sight.
  const isOpen = isOpened || Boolean(text);
  const [allow, deny, forProject, forConversation] = [
    "allow",
    "deny",
    "allow_project",
    "allow_conversation",
  ].map((wanted) => card.choices.find(({ effect }) => effect === wanted));
  const remember = forProject ?? forConversation;
  const others = card.choices.filter((choice) => ![allow, deny, remember].includes(choice));
  const rule = draft.rule ?? forProject?.rule ?? "";

  function pick(choice: Choice): void {
    answering.answer({ choices: [choice.label], text, rule: choice === forProject ? draft.rule : undefined });
  }

  /** `place` gives it the same digit on every approval, whatever else that offers. */
  function propsOf(choice: Choice, place: number) {
    return {
      "data-effect": choice.effect,
      "data-chosen": sending?.answer.choices?.includes(choice.label) || undefined,
      "aria-disabled": guarded || undefined,
      "aria-keyshortcuts": shortcutAt(answering, place),
      onClick: () => guarded || pick(choice),
    };
  }

  const digit = (place: number): VNode => (
    <span class="choice-mark" aria-hidden="true">
      {answering.hasShortcuts && <kbd>{shortcutAt(answering, place)}</kbd>}
    </span>
  );

  return (
    <>
      <div class="verdicts">
        {deny && (
          <button type="button" class="button urgent" {...propsOf(deny, 2)}>
            {deny.label} {digit(2)}
          </button>
        )}
        {allow && (
          <button type="button" class="button primary" {...propsOf(allow, 0)}>
            {allow.label} {digit(0)}
          </button>
        )}
      </div>
      <div class="remember">
        {remember && (
          <button type="button" class="button plain" title={remember.description} {...propsOf(remember, 1)}>
            {forProject ? <RuleLine rule={rule} projectName={forProject.projectName} /> : remember.label}
            {digit(1)}
          </button>
        )}
        <button
          type="button"
          class="button plain"
          aria-expanded={isOpen}
          aria-controls={isOpen ? id : undefined}
          onClick={() => setOpened(!isOpen)}
        >
          {remember ? "More" : "Add a note"} <Icon name="down" />
        </button>
      </div>
      <Problems answering={answering} />
      {isOpen && (
        <div id={id} class="stack">
          {forProject && (
            <label class="field">
              <small>
                The rule to keep.
                {card.detailFormat === "command" && " A * at the end stands for any arguments."}
              </small>
              <textarea
                {...verbatim}
                class="text-box pattern"
                aria-label="Rule"
                rows={rule.split("\n").length}
                value={rule}
                onInput={(event) => answering.edit({ rule: event.currentTarget.value })}
              />
            </label>
          )}
          {!forProject && remember && <p class="hint">{remember.description}</p>}
          {others.length > 0 && (
            <Choices answering={{ ...answering, hasShortcuts: false }} among={others} onPick={pick} />
          )}
          <ReplyBox
            answering={answering}
            label="Note, or reason for denying"
            onSend={() => deny && text && pick(deny)}
          />
        </div>
      )}
    </>
  );
}

/** The patterns are shown whole, since a tap stores them. */
function RuleLine({ rule, projectName }: { rule: string; projectName?: string }): VNode {
  const patterns = rule.split("\n").filter((line) => line.trim());
  return (
    <span>
      Always allow{" "}
      {patterns.flatMap((pattern, index) => [index > 0 && " and ", <code key={pattern}>{pattern}</code>])} in{" "}
      <bdi>{projectName}</bdi>
    </span>
  );
}
