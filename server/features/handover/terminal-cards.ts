// The cards of a session in a terminal: shows what its hooks ask, passes answers to them, and finds out who answered first.
import { statSync } from "node:fs";
import type { Choice } from "../../../shared/cards/cards.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Outcome } from "../../core/cards/requests.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { log } from "../../platform/config/log.ts";
import { leaderLives } from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Ask } from "./hooks/letters.ts";
import type { Mailbox } from "./hooks/mailbox.ts";
import { HISTORY_LAG_MS } from "./terminal-transcript.ts";

/** A request whose card is open, or whose answer the agent is not yet known to have. */
export interface OpenAsk extends Omit<Ask, "request" | "sessionId"> {
  id: string;
  /** An identical request whose card has closed. Either's hook may be the one that Claude still listens to. */
  twinId?: string;
}

/** The names in the mailbox of the hooks that get this request's answer. */
export function hookIds({ id, twinId }: OpenAsk): string[] {
  return twinId ? [id, twinId] : [id];
}

/** A call of Claude's that no longer waits for permission. */
export interface Decided extends NonNullable<Ask["race"]> {
  at: number;
  byHook: boolean;
}

interface TerminalCardsOptions {
  store: Store;
  cards: Cards;
  conversations: Pick<Conversations, "raiseCard" | "putItem">;
}

const AT_THE_DESK = "It was answered in the terminal first.";
const LEFT_TO_THE_DESK = "It was left to the terminal.";

/** No hook can switch Claude's permissions off, so there is no autopilot. */
const PLAN_CHOICES: Choice[] = [
  { label: "Implement", description: "Edits pass, and commands still ask", effect: "implement" },
  { label: "Revise", description: "Send your feedback for a new plan", effect: "revise" },
  { label: "Stop", effect: "stop" },
];

export function createTerminalCards({ store, cards, conversations }: TerminalCardsOptions, mailbox: Mailbox) {
  const { has } = mailbox;

  /** Removing its request ends a hook, and the terminal's own prompt then stands alone. */
  function removeFiles(id: string): void {
    for (const ending of ["ask", "shown", "answer", "taken"]) mailbox.remove(`${id}.${ending}`);
  }

  function endHooks(ask: OpenAsk): void {
    for (const id of hookIds(ask)) store.afterCommit(() => removeFiles(id));
  }

  function close(ask: OpenAsk, reason: string): void {
    cards.close(ask.id, reason);
    endHooks(ask);
  }

  function deliver(ask: OpenAsk): void {
    const { id } = ask;
    const outcome = cards.request(id)?.outcome;
    cards.delivered(id);
    const words = outcome?.kind === "allowed" && outcome.note;
    if (words || (outcome?.kind === "decision" && outcome.effect === "implement" && outcome.feedback))
      cards.retractWords(id, "An agent in a terminal takes no words with a yes.");
    endHooks(ask);
  }

  /** The session has ended, perhaps before the relay saw that a hook had passed the answer on. */
  function settleLast(ask: OpenAsk, reason: string): void {
    if (!ask.race && isTaken(ask)) deliver(ask);
    else close(ask, reason);
  }

  /** False if it cannot be a card. */
  function raise(conversationId: string, id: string, { request }: Ask): boolean {
    try {
      const body = request.kind === "plan" ? { ...request, choices: PLAN_CHOICES } : request;
      conversations.raiseCard({ id, conversationId, route: "terminal", body });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      log("A request was left to its terminal", error.message);
      removeFiles(id);
      return false;
    }
    if (request.kind === "plan")
      conversations.putItem(conversationId, id, { kind: "agent", text: request.plan });
    store.afterCommit(() => mailbox.write(`${id}.shown`, true));
    return true;
  }

  const isTaken = (ask: OpenAsk): boolean => hookIds(ask).some((id) => has(`${id}.taken`));

  /** Settles the request that a call was waiting for. */
  function settleRace(asks: OpenAsk[], { history, tool, key, at, byHook }: Decided): void {
    const rivals = asks.filter(
      (ask) => ask.race?.history === history && ask.race.tool === tool && ask.at <= at && isOpen(ask),
    );
    const isThatCall = ({ race }: OpenAsk): boolean => race?.key === key;
    // The owner may have a hook of their own that decides.
    const answered = byHook ? rivals.filter(isTaken) : [];
    const winner = answered.find(isThatCall) ?? answered[0];
    if (winner) deliver(winner);
    else loseToTheDesk(rivals.filter(isThatCall));
  }

  /**
   * The terminal has answered one of these. Claude starts hooks in any order, so nothing says which. Of an identical
   * pair, one card can stand for whichever is left. Among others, an answer might reach the wrong call.
   */
  function loseToTheDesk(alike: OpenAsk[]): void {
    const [loser, other, ...more] = alike.toSorted((a, b) => Number(isTaken(a)) - Number(isTaken(b)));
    if (!loser) return;
    const bodyOf = ({ id }: OpenAsk): unknown => cards.request(id)?.body;
    if (!other) close(loser, AT_THE_DESK);
    else if (
      more.length === 0 &&
      !alike.some(({ twinId }) => twinId) &&
      Bun.deepEquals(bodyOf(loser), bodyOf(other))
    ) {
      cards.close(loser.id, AT_THE_DESK);
      other.twinId = loser.id;
    } else for (const ask of alike) if (!isTaken(ask)) close(ask, LEFT_TO_THE_DESK);
  }

  /** Whether the agent's history has had time to say that it took an answer. */
  function isTakenLongAgo(id: string): boolean {
    return Date.now() > statSync(mailbox.pathOf(`${id}.taken`)).ctimeMs + HISTORY_LAG_MS;
  }

  /**
   * Claude's history names who allowed a call only once the call ends, and never if it is interrupted. A refusal is
   * written at once, so a call that `isRunning` with none written has been allowed.
   */
  function advance(ask: OpenAsk, isInTurn: boolean, isRunning: boolean): void {
    const { id, hook, race } = ask;
    const { state, outcome } = cards.request(id) ?? { state: "done" };
    // Look at the hook first: it takes an answer, and only then exits.
    const hookWaits = has(`${id}.ask`) && leaderLives(hook);
    if (state === "done") endHooks(ask);
    else if (outcome && hasExpired(outcome))
      close(ask, "Nobody answered in time, so it was left to the terminal.");
    else if (has(`${id}.taken`)) {
      if (!race || (isRunning && outcome?.kind === "allowed" && isTakenLongAgo(id))) deliver(ask);
      else if (!isInTurn && isTakenLongAgo(id))
        close(ask, "The terminal went on without saying that it took this answer.");
    } else if (!hookWaits) close(ask, race ? AT_THE_DESK : LEFT_TO_THE_DESK);

    if (!outcome || !isOpen(ask)) return;
    for (const each of hookIds(ask))
      if (!has(`${each}.answer`) && !has(`${each}.taken`))
        store.afterCommit(() => mailbox.write(`${each}.answer`, outcome));
  }

  function isOpen({ id }: OpenAsk): boolean {
    return (cards.request(id)?.state ?? "done") !== "done";
  }

  return { raise, settleRace, advance, isOpen, settleLast, endHooks, removeFiles };
}

function hasExpired(outcome: Outcome): boolean {
  if (outcome.kind === "answers") return outcome.timedOut;
  return outcome.kind === "closed" || (outcome.kind === "denied" && outcome.expired === true);
}
