// Starting conversations through the outbox, and taking them back from it.
import { Unreachable } from "../../../shared/http/client.ts";
import { limits } from "../../../shared/http/limits.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { NEW_CONVERSATION } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import type { Relay } from "../../relay/relay.ts";
import { isAsleep, machineName } from "../../relay/relays.ts";
import { folderName } from "../../ui/file-labels.ts";

export type Start = Pick<OutboxEntryOf<"create">, "conversation" | "setup" | "providerLabel">;

/** What a message box holds. */
export interface Written {
  text: string;
  files: File[];
}

const TITLE_CHARACTERS = 60;

/** Resolves with the conversation's id once all of it is in the outbox. */
export async function start(
  relay: Relay,
  wanted: Start,
  message?: Written,
  id: string = newId(),
): Promise<string> {
  await relay.outbox.send({ type: "create", id, conversationId: id, ...wanted });
  try {
    if (message) await follow(relay, id, wanted, message);
  } catch (cause) {
    await Promise.all(relay.outbox.entriesOf("create", id).map(relay.outbox.discard));
    throw new Error("This device could not store the message. Free some room, or attach its files later.", {
      cause,
    });
  }
  return id;
}

/** Gives one message to several agents, in a new group. Resolves with the group's name. */
export async function startSeveral(relay: Relay, wanted: Start[], message: Written): Promise<string> {
  const group = await unusedGroup(relay, titleOf(message.text) || "Comparison");
  await Promise.all(
    wanted.map((each) => start(relay, { ...each, conversation: { ...each.conversation, group } }, message)),
  );
  return group;
}

/** Queues a message behind the command that makes its conversation. Its files travel with it. */
export function follow(
  relay: Relay,
  conversationId: string,
  { conversation }: Start,
  written: Written,
): Promise<void> {
  const files = written.files.map((file) => ({ id: newId(), file }));
  const message = { text: written.text.replace(/^ !/, "!"), shownMode: conversation.mode };
  const command = { type: "message", id: newId(), conversationId, message } as const;
  if (files.length === 0) return relay.outbox.send(command);
  return relay.outbox.send({
    ...command,
    message: { ...message, attachments: files.map(({ id }) => id) },
    attachments: files.map(({ id, file }) => ({ id, name: file.name, mimeType: file.type, size: file.size })),
    files,
  });
}

/** Throws unless the relay would take a message of this size. */
export function checkLimits({ text, files }: Written): void {
  if (new Blob([text]).size > limits.promptBytes)
    throw new Error("A message can be 1 MB at most. Shorten it, or put it in a file for the agent to read.");
  if (files.length > limits.attachmentsPerMessage)
    throw new Error(
      `A message can have ${limits.attachmentsPerMessage} files at most. Send the rest after it.`,
    );
}

/**
 * Takes waiting conversations out of the outbox, and puts all that was written for them back in New's box.
 * Resolves with false if the relay has made the first of them meanwhile.
 */
export async function takeBack(relay: Relay, entries: OutboxEntryOf<"create">[]): Promise<boolean> {
  const { outbox, drafts, uploads } = relay;
  const restored = new Set<string>();

  /** Agents that are compared got the same first message, which returns once. */
  async function restore({ text, files }: Written): Promise<void> {
    const content = JSON.stringify([text, files.map(({ name, size }) => [name, size])]);
    if (entries.length > 1 && restored.has(content)) return;
    restored.add(content);
    drafts.restoreMessage(NEW_CONVERSATION, text);
    await uploads.attach(NEW_CONVERSATION, files);
  }

  const wereWaiting = [];
  for (const entry of entries) {
    const unsent = uploads.inConversation(entry.id);
    await restore({ text: drafts.message(entry.id).text ?? "", files: unsent.map(({ file }) => file) });
    drafts.editMessage(entry.id, { text: "" });
    unsent.forEach(uploads.drop);
    // The last goes first, so that a connection that returns meanwhile finds no gap between those that are left.
    for (const each of outbox.entriesOf("message", entry.id).toReversed()) {
      const files = each.files?.map(({ file }) => file) ?? [];
      if (await outbox.discard(each)) await restore({ text: each.message.text, files });
    }
    wereWaiting.push(await outbox.discard(entry));
  }
  return wereWaiting.includes(true);
}

/** As the relay will name it: after its first message, or else its folder. */
export function waitingTitle(relay: Relay, { id, conversation }: OutboxEntryOf<"create">): string {
  return titleOf(relay.outbox.entriesOf("message", id)[0]?.message.text) || folderName(conversation.cwd);
}

function titleOf(message = ""): string {
  return oneLine(message.trim().split("\n", 1)[0] ?? "", TITLE_CHARACTERS);
}

/** When the relay cannot say which names are taken, the time makes the name unique. */
async function unusedGroup(relay: Relay, name: string): Promise<string> {
  const dated = `${name} (${new Date().toLocaleString([], { dateStyle: "short", timeStyle: "medium" })})`;
  if (relay.connection.value !== "live") return dated;
  try {
    for (let number = 1; ; number++) {
      const group = number === 1 ? name : `${name} (${number})`;
      const pages = await Promise.all(
        [false, true].map((archived) =>
          relay.call("GET /api/conversations", { query: { group, archived, limit: 1 } }),
        ),
      );
      if (pages.every(({ conversations }) => conversations.length === 0)) return group;
    }
  } catch (error) {
    if (error instanceof Unreachable) return dated;
    throw error;
  }
}

export function onceReachable(relay: Relay): string {
  return isAsleep(relay) ? `when ${machineName(relay)} wakes` : "when the connection returns";
}
