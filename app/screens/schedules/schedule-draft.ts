// What the editor shows and sends. Only what the owner has changed is a draft, so the rest follows the relay, and saving
// does not undo what another device did.
import { useRef } from "preact/hooks";
import type { FreshConversation, ScheduleSummary } from "../../../shared/features/schedules.ts";
import { isRefusal } from "../../relay/client.ts";
import { NEW_CONVERSATION } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { type Choices, clearPicks, useChoices } from "../new/choices.ts";
import { deviceZone } from "./times.ts";

/** In place of a conversation's id: each run gets a new one. */
export const FRESH = "fresh";
const WEEKDAYS_AT_NINE = "0 9 * * 1-5";

export interface Edits {
  text?: string;
  title?: string;
  cron?: string;
  timeZone?: string;
  place?: string;
  /** How a new schedule was last sent. It stays until the relay has answered, so that trying again makes no second. */
  sent?: { id: string; text: string };
}

export interface DraftOptions {
  stored?: ScheduleSummary;
  /** For a new one: the conversation whose menu it came from. */
  conversation?: string;
  /** For a new one: it shares New's message and chips. */
  isFromNew?: boolean;
}

export const draftKeyOf = (name: string): string => `schedule:${name}`;

export function useScheduleDraft({ stored, conversation, isFromNew }: DraftOptions) {
  const relay = useRelay();
  const { drafts } = relay;
  const key = draftKeyOf(stored?.id ?? (isFromNew ? "from-new" : `new-${conversation ?? ""}`));
  const scope = isFromNew ? NEW_CONVERSATION : key;
  const choices = useChoices({ scope, stored: stored?.fresh });
  const read = (): Edits => drafts.read(key) ?? {};
  const edits = read();
  const sentInThisVisit = useRef<string>(undefined);
  const values = {
    text: (isFromNew ? drafts.message(NEW_CONVERSATION).text : (edits.text ?? stored?.text)) ?? "",
    title: edits.title ?? stored?.title ?? "",
    cron: edits.cron ?? (stored ? stored.cron : WEEKDAYS_AT_NINE),
    timeZone: edits.timeZone ?? stored?.timeZone ?? deviceZone(),
    // Empty if its conversation was deleted.
    place: edits.place ?? (stored && !stored.fresh ? (stored.conversationId ?? "") : (conversation ?? FRESH)),
  };

  function edit(change: Edits): void {
    if (isFromNew && change.text !== undefined) drafts.editMessage(NEW_CONVERSATION, { text: change.text });
    else drafts.write(key, { ...read(), ...change });
  }

  const { text, title, cron, timeZone, place } = values;
  const fresh = place === FRESH ? changed(freshOf(choices), stored && freshAsStored(stored.fresh)) : {};
  const where = place === FRESH ? { fresh } : { conversationId: place };
  const changes = {
    ...changed({ text, title, cron, timeZone: cron && timeZone }, stored && { title: "", ...stored }),
    ...(place &&
      place !== stored?.conversationId &&
      (place !== FRESH || Object.keys(fresh).length > 0) &&
      where),
  };

  function discard(): void {
    drafts.write(key, undefined);
    clearPicks(relay, scope);
  }

  async function create(): Promise<void> {
    const { sent } = read();
    // Another message on a later visit is another schedule, and must not replace one that did arrive.
    const id = sent && (sent.text === text || sent.id === sentInThisVisit.current) ? sent.id : newId();
    sentInThisVisit.current = id;
    edit({ sent: { id, text } });
    const body = { text, title, cron: cron ?? "", timeZone, ...where };
    try {
      await relay.call("POST /api/schedules", { body: { id, ...body } });
    } catch (error) {
      // An earlier try arrived, though its answer did not, and the owner has edited since.
      const wasMade = isRefusal(error, "id_reused");
      if (!wasMade && !isRefusal(error, "not_found")) throw error;
      const { schedules } = await relay.call("GET /api/schedules");
      if (schedules.some((each) => each.id === id))
        await relay.call("PATCH /api/schedules/:id", { params: { id }, body: { id: newId(), ...body } });
      else await relay.call("POST /api/schedules", { body: { id: newId(), ...body } });
    }
  }

  async function save(): Promise<void> {
    const { setup } = choices.worktree;
    if (place === FRESH && setup) await relay.call("PUT /api/project/setup", { body: setup });
    if (!stored) await create();
    else
      await relay.call("PATCH /api/schedules/:id", {
        params: { id: stored.id },
        body: { id: newId(), ...changes },
      });
    if (isFromNew) drafts.editMessage(NEW_CONVERSATION, { text: "" });
    discard();
  }

  const isChanged = Object.keys(changes).length > 0 || choices.worktree.setup !== undefined;
  return { values, choices, edit, isChanged, save, discard };
}

/** Null is how the relay is told to clear a field. */
function freshOf({ starts, cwd, mode, worktree }: Choices) {
  const { provider, model, loop, mode: startMode = mode } = starts[0]?.conversation ?? {};
  return {
    provider,
    cwd,
    mode: startMode,
    model: model ?? null,
    loop: loop ?? null,
    base: worktree.base ?? null,
  };
}

function freshAsStored(fresh: FreshConversation | undefined): object | undefined {
  return fresh && { model: null, loop: null, base: null, ...fresh };
}

function changed<Values extends object>(values: Values, stored: object = {}): Partial<Values> {
  const before = new Map(Object.entries(stored));
  const differing = Object.entries(values).filter(
    ([name, value]) => value !== undefined && value !== before.get(name),
  );
  return Object.fromEntries(differing) as Partial<Values>;
}
