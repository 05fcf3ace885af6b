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
export type OpenAsk = Omit<Ask, "request" | "sessionId"> & { id: string };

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

  function close(id: string, reason: string): void {
    cards.close(id, reason);
    store.afterCommit(() => removeFiles(id));
  }

  function deliver(id: string): void {
    const outcome = cards.request(id)?.outcome;
    cards.delivered(id);
    const words = outcome?.kind === "allowed" && outcome.note;
    if (words || (outcome?.kind === "decision" && outcome.effect === "implement" && outcome.feedback))
      cards.retractWords(id, "An agent in a terminal takes no words with a yes.");
    store.afterCommit(() => removeFiles(id));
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

  /**
   * Settles the request that a call was waiting for. Claude shows its prompts in the order in which it started their
   * hooks, so of two alike, the terminal has answered the earlier.
   */
  function settleRace(asks: OpenAsk[], { history, tool, key, at, byHook }: Decided): void {
    const rivals = asks
      .filter((ask) => ask.race?.history === history && ask.race.tool === tool && ask.at <= at && isOpen(ask))
      .sort((a, b) => a.hook.started - b.hook.started || a.hook.pid - b.hook.pid);
    const isThatCall = ({ race }: OpenAsk): boolean => race?.key === key;
    // The owner may have a hook of their own that decides.
    const answered = byHook ? rivals.filter(({ id }) => has(`${id}.taken`)) : [];
    const winner = answered.find(isThatCall) ?? answered[0];
    const loser = rivals.find(isThatCall);
    if (winner) deliver(winner.id);
    else if (loser) close(loser.id, AT_THE_DESK);
  }

  /** Whether the agent's history has had time to say that it took an answer. */
  function isTakenLongAgo(id: string): boolean {
    return Date.now() > statSync(mailbox.pathOf(`${id}.taken`)).ctimeMs + HISTORY_LAG_MS;
  }

  /**
   * Claude's history names who allowed a call only once the call ends, and never if it is interrupted. A refusal is
   * written at once, so a call that `isRunning` with none written has been allowed.
   */
  function advance({ id, hook, race }: OpenAsk, isInTurn: boolean, isRunning: boolean): void {
    const { state, outcome } = cards.request(id) ?? { state: "done" };
    // Look at the hook first: it takes an answer, and only then exits.
    const hookWaits = has(`${id}.ask`) && leaderLives(hook);
    if (state === "done") store.afterCommit(() => removeFiles(id));
    else if (outcome && hasExpired(outcome))
      close(id, "Nobody answered in time, so it was left to the terminal.");
    else if (has(`${id}.taken`)) {
      if (!race || (isRunning && outcome?.kind === "allowed" && isTakenLongAgo(id))) deliver(id);
      else if (!isInTurn && isTakenLongAgo(id))
        close(id, "The terminal went on without saying that it took this answer.");
    } else if (!hookWaits) close(id, race ? AT_THE_DESK : LEFT_TO_THE_DESK);
    else if (outcome && !has(`${id}.answer`)) store.afterCommit(() => mailbox.write(`${id}.answer`, outcome));
  }

  function isOpen({ id }: OpenAsk): boolean {
    return (cards.request(id)?.state ?? "done") !== "done";
  }

  return { raise, settleRace, advance, isOpen, close, removeFiles };
}

function hasExpired(outcome: Outcome): boolean {
  if (outcome.kind === "answers") return outcome.timedOut;
  return outcome.kind === "closed" || (outcome.kind === "denied" && outcome.expired === true);
}
