import * as z from "zod";
import type { Answer, Card } from "../../../../shared/cards/cards.ts";
import type { Conversation } from "../../../../shared/conversations/conversations.ts";
import { oneLine } from "../../../../shared/text/clip.ts";
import { readAnswer } from "../../../core/cards/read-answer.ts";
import { deriveId } from "../../../platform/store/commands.ts";
import { type ActionContext, mutation } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure } from "../failure.ts";
import { findPromptable, findSession, pauseOf, settingsOf, stateOf, targetOf } from "../sessions.ts";
import { decodeJson, id, listOf, sessionSettings, text } from "./fields.ts";
import { checkCwd, checkGroup, checkModel } from "./settings.ts";

const updateInput = z.strictObject({ session: id, ...sessionSettings });
type UpdateInput = z.infer<typeof updateInput>;
const SETTINGS = updateInput.omit({ session: true }).keyof().options;

export const updateSession = mutation({
  hint: 'group "none" removes it',
  input: updateInput,
  level: "full",
  inspect(deps, input, context) {
    const row = findPromptable(deps, input.session);
    if (SETTINGS.every((name) => input[name] === undefined)) {
      throw new Failure("INVALID_INPUT", `There is nothing to change. Give any of: ${SETTINGS.join(", ")}.`);
    }
    const { mode, cwd } = planUpdate(deps, row, input, context);
    if (cwd && cwd !== row.cwd && stateOf(deps, row.id) !== "idle") {
      throw new Failure(
        "BUSY",
        "cwd: it can change only while the session is idle. Wait for it, or stop it.",
      );
    }
    return targetOf(deps, row, context, { mode, cwd });
  },
  run(deps, input, context) {
    const read = (row: Conversation): Record<string, string | undefined> => ({
      ...settingsOf(row),
      title: row.title,
    });
    const row = findSession(deps, input.session);
    deps.conversations.change(row.id, planUpdate(deps, row, input, context));
    const settings = read(findSession(deps, row.id));
    const changed = SETTINGS.filter((name) => settings[name] !== read(row)[name]);
    return {
      summary: "The settings apply from its next turn, and a stricter mode at once.",
      session: row.id,
      settings,
      changed,
    };
  },
});

function planUpdate(
  deps: TeamworkDeps,
  row: Conversation,
  input: UpdateInput,
  context: ActionContext,
): Omit<UpdateInput, "session" | "group"> & { group?: string | null } {
  const { mode, title, group, cwd } = input;
  return {
    mode,
    title,
    ...checkModel(deps, row.provider, input),
    group: group === "none" ? null : group && checkGroup(deps, group),
    cwd: cwd && checkCwd(deps, row.provider, cwd, context),
  };
}

const answerText = z.preprocess(
  (value) => (typeof value === "object" ? JSON.stringify(value) : value),
  text(100_000),
);
const answerInput = z.object({
  question_id: id,
  answer: answerText.describe("For a form, a JSON object").optional(),
  choices: listOf(text(1000), 32).optional(),
});

export const answerQuestion = mutation({
  hint: "another session's question. Ask the owner first, unless they told you to decide",
  input: answerInput,
  level: "full",
  sendsPrompt: true,
  inspect(deps, input, context) {
    const card = findAnswerable(deps, input.question_id, context);
    readAnswer(card, answerTo(card, input));
    return targetOf(deps, findSession(deps, card.conversationId), context);
  },
  run(deps, input, context) {
    const card = findAnswerable(deps, input.question_id, context);
    const where = context.peer ? ` on ${context.peer.name}` : "";
    const by = { name: `the agent of “${oneLine(context.sender.title, 60)}”${where}` };
    const messageId = deps.cards.requestOf(card.id)?.turnId;
    deps.cards.answer(card.id, { ...answerTo(card, input), id: deriveId(context.id, "answer") }, by);
    return {
      summary: "It has the answer.",
      answered: true,
      session: card.conversationId,
      message_id: messageId,
    };
  },
});

function findAnswerable({ cards }: TeamworkDeps, id: string, { peer, sender }: ActionContext): Card {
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

function answerTo(card: Card, { answer, choices }: z.infer<typeof answerInput>): Answer {
  if (!card.form) {
    const isLabel = !choices && card.choices.some(({ label }) => label === answer);
    return isLabel ? { choices: [answer ?? ""] } : { choices, text: answer };
  }
  const values = z.record(z.string(), z.unknown()).safeParse(decodeJson(answer)).data;
  if (values) return { choices, values };
  throw new Failure(
    "INVALID_INPUT",
    "answer: this question is a form, so expected a JSON object of its fields.",
  );
}

export const stop = mutation({
  input: z.object({ session: id }),
  level: "full",
  inspect: (deps, { session }, context) => targetOf(deps, findSession(deps, session), context),
  run(deps, { session }) {
    const stopRequested =
      stateOf(deps, session) === "running_turn" || findSession(deps, session).pausedUntil !== undefined;
    if (stopRequested) deps.conversations.stop(session);
    return { summary: stopRequested ? "It is stopping." : "It was not working.", session, stopRequested };
  },
});

export const archive = mutation({
  input: z.object({ session: id }),
  level: "full",
  inspect(deps, { session }, context) {
    const row = findSession(deps, session);
    const hasWork = stateOf(deps, row.id) !== "idle" || pauseOf(row) !== undefined;
    if (hasWork || deps.cards.counts(row.id).open > 0) {
      throw new Failure(
        "BUSY",
        "That session is working, or has a card open. Stop it or wait, then archive it.",
      );
    }
    // Archiving would end it, and a job is the owner's alone.
    if (deps.jobs.runningIn(row.id).some(({ kind }) => kind))
      throw new Failure("BUSY", "The owner has a command or a terminal running there. Leave it to them.");
    return targetOf(deps, row, context);
  },
  run(deps, { session }) {
    deps.conversations.change(session, { archived: true });
    return { summary: "It is archived.", session, archived: true };
  },
});
