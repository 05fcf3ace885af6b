import type { FunctionComponent, VNode } from "preact";
import { useId } from "preact/hooks";
import type { Card, CardKind } from "../../../shared/cards/cards.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { useRelay } from "../../relay/relay.ts";
import { isAsleep, machineName } from "../../relay/relays.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { formatTime } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";
import { AgentText } from "./agent-text.tsx";
import { useAnswering } from "./answering.ts";
import { Approval } from "./approval.tsx";
import type { BodyProps } from "./controls.tsx";
import { Detail } from "./detail.tsx";
import { Plan } from "./plan.tsx";
import { Question } from "./question.tsx";

const FormCard = lazy(async () => (await import("./form-card.tsx")).FormCard);

const bodies: Record<CardKind, FunctionComponent<BodyProps>> = {
  question: Question,
  approval: Approval,
  plan: Plan,
};

interface CardViewProps {
  card: Card;
  guarded: boolean;
  hasShortcuts: boolean;
  /** Shown outside its conversation, it links to that conversation. */
  showsOrigin: boolean;
}

export function CardView({ card, guarded, hasShortcuts, showsOrigin }: CardViewProps): VNode {
  const questionId = useId();
  const relay = useRelay();
  const machine = machineName(relay);
  // A terminal's agent has a mode of its own, which Beckon does not know.
  const mode = relay.overview.conversations.peek().get(card.conversationId)?.terminal
    ? "terminal"
    : card.mode;
  const answering = { ...useAnswering(card), guarded, hasShortcuts };
  const isApproval = card.kind === "approval";
  // What is to be approved is shown character for character.
  const words = (text: string): VNode =>
    isApproval ? <span class="as-typed">{text}</span> : <AgentText text={text} />;
  const Body = card.form ? FormCard : bodies[card.kind];
  return (
    <article
      class={isApproval ? "card approval" : "card"}
      data-card={card.id}
      aria-labelledby={questionId}
      tabIndex={-1}
    >
      {showsOrigin && (
        <a class="card-origin" href={conversationPath(card.conversationId, card.id)}>
          <span class={card.blocking ? "urgent" : undefined} dir="auto">
            {card.conversationTitle}
          </span>
          {isApproval && (
            <small>{machine ? `${card.asker} on ${machine}` : `${card.asker} is waiting`}</small>
          )}
          {!isApproval && machine && <small>on {machine}</small>}
          <Icon name="next" />
        </a>
      )}
      {!(isApproval && showsOrigin) && (
        <p class="card-top">
          <b>
            {card.asker} {card.kind}
          </b>
          {card.step && ` ${card.step.number} of ${card.step.of}`} · {mode} ·{" "}
          {isApproval && card.expiresAt ? `until ${formatTime(card.expiresAt)}` : formatTime(card.createdAt)}
        </p>
      )}
      <h2 id={questionId} dir="auto">
        {words(card.question)}
      </h2>
      {card.note && (
        <div class="card-note" dir="auto">
          {words(card.note)}
        </div>
      )}
      <Detail card={card} />
      <fieldset class="stack" disabled={answering.sending !== undefined}>
        <Body answering={answering} />
      </fieldset>
      <div class="card-foot">
        <p role="status">
          {answering.sending ? (
            <Sending unsent={answering.sending.unsent} />
          ) : (
            !isApproval && waitingLine(card)
          )}
        </p>
        {answering.sending && (
          <button type="button" class="button plain" onClick={answering.takeBack}>
            Take back
          </button>
        )}
        {!card.blocking && !answering.sending && <Dismiss id={card.id} />}
      </div>
    </article>
  );
}

function Dismiss({ id }: { id: string }): VNode {
  const relay = useRelay();
  const { run, busy, problem } = useAction();
  const dismiss = (): Promise<unknown> => relay.call("POST /api/cards/:id/dismiss", { params: { id } });
  return (
    <>
      <button type="button" class="button plain" disabled={busy} onClick={() => run(dismiss)}>
        Dismiss
      </button>
      <Problem>{problem}</Problem>
    </>
  );
}

function waitingLine({ expiresAt, blocking }: Card): string {
  if (!blocking) return "The agent carries on meanwhile";
  return expiresAt ? `Waiting for your answer · until ${formatTime(expiresAt)}` : "Waiting for your answer";
}

function Sending({ unsent }: { unsent?: boolean }): VNode {
  const relay = useRelay();
  if (relay.connection.value === "offline") {
    return (
      <span class="warning">
        {isAsleep(relay)
          ? `${machineName(relay)} is asleep. Answer queued — it will send when it wakes.`
          : "You are offline. Answer queued — it will send when the connection returns."}
        {!unsent && " The relay may have it already."}
      </span>
    );
  }
  return (
    <>
      <Spinner /> Sending…
    </>
  );
}
