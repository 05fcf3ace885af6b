import * as z from "zod";
import type { Answer, Card } from "../../../../shared/cards/cards.ts";
import type { Conversation } from "../../../../shared/conversations/conversations.ts";
import { oneLine } from "../../../../shared/text/clip.ts";
import { readAnswer } from "../../../core/cards/read-answer.ts";
import { deriveId } from "../../../platform/store/commands.ts";
import { action, type Visit } from "../action.ts";
import { Failure } from "../failure.ts";
import type { Input } from "../parameters.ts";
import type { Parts } from "../parts.ts";
import { findPromptable, findSession, pauseOf, settingsOf, stateOf, targetOf } from "../sessions.ts";
import { checkGroup, checkModel, checkPlace } from "./settings.ts";

const SETTINGS = ["model", "effort", "mode", "title", "group", "cwd"] as const;

export const updateSession = action({
  hint: 'group "none" removes it',
  needs: ["session"],
  takes: [...SETTINGS],
  refusesSurplus: true,
  level: "full",
  inspect(parts, input, visit) {
    const row = findPromptable(parts, input.session);
    if (SETTINGS.every((name) => input[name] === undefined)) {
      throw new Failure("INVALID_INPUT", `There is nothing to change. Give any of: ${SETTINGS.join(", ")}.`);
    }
    const { mode, cwd } = planUpdate(parts, row, input, visit);
    if (cwd && cwd !== row.cwd && stateOf(parts, row.id) !== "idle") {
      throw new Failure(
        "BUSY",
        "cwd: it can change only while the session is idle. Wait for it, or stop it.",
      );
    }
    return targetOf(parts, row, visit, { mode, cwd });
  },
  change(parts, input, visit) {
    const read = (row: Conversation): Record<string, string | undefined> => ({
      ...settingsOf(row),
      title: row.title,
    });
    const row = findSession(parts, input.session);
    parts.conversations.change(row.id, planUpdate(parts, row, input, visit));
    const settings = read(findSession(parts, row.id));
    const changed = SETTINGS.filter((name) => settings[name] !== read(row)[name]);
    return { summary: "The settings apply from its next turn.", session: row.id, settings, changed };
  },
});

function planUpdate(
  parts: Parts,
  row: Conversation,
  input: Input,
  visit: Visit,
): Pick<Input, "mode" | "model" | "effort" | "title" | "cwd"> & { group?: string | null } {
  const { mode, title, group, cwd } = input;
  return {
    mode,
    title,
    ...checkModel(parts, row.provider, input),
    group: group === "none" ? null : group && checkGroup(parts, group),
    cwd: cwd && checkPlace(parts, row.provider, cwd, visit),
  };
}

export const answerQuestion = action({
  hint: "another session's question. Ask the owner first, unless they told you to decide",
  needs: ["question_id"],
  takes: ["answer", "choices"],
  level: "full",
  prompts: true,
  inspect(parts, input, visit) {
    const card = findAnswerable(parts, input.question_id, visit);
    readAnswer(card, answerTo(card, input));
    return targetOf(parts, findSession(parts, card.conversationId), visit);
  },
  change(parts, input, visit) {
    const card = findAnswerable(parts, input.question_id, visit);
    const where = visit.peer ? ` on ${visit.peer.name}` : "";
    const by = { name: `the agent of “${oneLine(visit.sender.title, 60)}”${where}` };
    const messageId = parts.cards.requestOf(card.id)?.turnId;
    parts.cards.answer(card.id, { ...answerTo(card, input), id: deriveId(visit.id, "answer") }, by);
    return {
      summary: "It has the answer.",
      answered: true,
      session: card.conversationId,
      message_id: messageId,
    };
  },
});

function findAnswerable({ cards }: Parts, id: string, { peer, sender }: Visit): Card {
  const card = cards.listOpen().find((each) => each.id === id);
  if (!card)
    throw new Failure("NOT_FOUND", "No open question has that question_id. It may have been answered.");
  if (!peer && card.conversationId === sender.conversationId) {
    throw new Failure("OWN_SESSION", "That is your own question. Wait for the owner.");
  }
  if (card.kind !== "question" || !card.blocking) {
    throw new Failure(
      "FORBIDDEN",
      "Only the owner answers approvals, plans and asks. Tell them that one is open.",
    );
  }
  return card;
}

function answerTo(card: Card, { answer, choices }: Input): Answer {
  if (!card.form) {
    const isLabel = !choices && card.choices.some(({ label }) => label === answer);
    return isLabel ? { choices: [answer ?? ""] } : { choices, text: answer };
  }
  try {
    return { choices, values: z.record(z.string(), z.unknown()).parse(JSON.parse(answer ?? "")) };
  } catch {
    throw new Failure(
      "INVALID_INPUT",
      "answer: this question is a form, so expected a JSON object of its fields.",
    );
  }
}

export const stop = action({
  needs: ["session"],
  takes: [],
  level: "full",
  inspect: (parts, { session }, visit) => targetOf(parts, findSession(parts, session), visit),
  change(parts, { session }) {
    const stopRequested =
      stateOf(parts, session) === "running_turn" || findSession(parts, session).pausedUntil !== undefined;
    if (stopRequested) parts.conversations.stop(session);
    return { summary: stopRequested ? "It is stopping." : "It was not working.", session, stopRequested };
  },
});

export const archive = action({
  needs: ["session"],
  takes: [],
  level: "full",
  inspect(parts, { session }, visit) {
    const row = findSession(parts, session);
    const hasWork = stateOf(parts, row.id) !== "idle" || pauseOf(row) !== undefined;
    if (hasWork || parts.cards.counts(row.id).open > 0) {
      throw new Failure(
        "BUSY",
        "That session is working, or has a card open. Stop it or wait, then archive it.",
      );
    }
    return targetOf(parts, row, visit);
  },
  change(parts, { session }) {
    parts.conversations.change(session, { archived: true });
    return { summary: "It is archived.", session, archived: true };
  },
});
