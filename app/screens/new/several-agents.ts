// Gives one prompt to several agents, as conversations in one new group.
import type { NewConversation } from "../../../shared/conversations/commands.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { newId } from "../../relay/id.ts";
import type { Relay } from "../../relay/relay.ts";

/** The providers that are ticked. It is there only while New offers several. */
export const AGENTS_DRAFT = "new:agents";
export const PROMPT_DRAFT = "new:prompt";
const ATTEMPT_DRAFT = "new:attempt";
const GROUP_CHARACTERS = 60;

/** Kept until every message is in the outbox, so that trying again, even after a reload, uses the same ids. */
interface Attempt {
  text: string;
  group: string;
  /** By a conversation's settings, as JSON. */
  ids: Record<string, { id: string; messageId: string }>;
}

/** Resolves with the group's name. No agent gets the prompt unless all the conversations could be made. */
export async function startSeveral(
  relay: Relay,
  text: string,
  wanted: Omit<NewConversation, "id">[],
): Promise<string> {
  if (new Blob([text]).size > limits.promptBytes) {
    throw new Refusal(
      "too_large",
      "The prompt is over 1 MiB. Save it in a file, and give the agents its path.",
    );
  }
  const earlier = relay.drafts.read<Attempt>(ATTEMPT_DRAFT);
  const attempt: Attempt =
    earlier?.text === text ? earlier : { text, group: await unusedGroup(relay, text), ids: {} };
  const members = wanted.map((settings) => {
    const key = JSON.stringify(settings);
    attempt.ids[key] ??= { id: newId(), messageId: newId() };
    return { ...attempt.ids[key], settings };
  });
  relay.drafts.write(ATTEMPT_DRAFT, attempt);

  for (const { id, settings } of members) {
    const body = { ...settings, id, group: attempt.group };
    relay.overview.addConversations([await relay.call("POST /api/conversations", { body })]);
  }
  await Promise.all(
    members.map(({ id, messageId, settings }) =>
      relay.outbox.send({
        type: "message",
        id: messageId,
        conversationId: id,
        message: { text, shownMode: settings.mode },
      }),
    ),
  );
  for (const key of [PROMPT_DRAFT, AGENTS_DRAFT, ATTEMPT_DRAFT]) relay.drafts.write(key, undefined);
  return attempt.group;
}

async function unusedGroup(relay: Relay, text: string): Promise<string> {
  const name = oneLine(text, GROUP_CHARACTERS) || "Comparison";
  for (let number = 1; ; number++) {
    const group = number === 1 ? name : `${name} (${number})`;
    const pages = await Promise.all(
      [false, true].map((archived) =>
        relay.call("GET /api/conversations", { query: { group, archived, limit: 1 } }),
      ),
    );
    if (pages.every(({ conversations }) => conversations.length === 0)) return group;
  }
}
