// A row's menu, and archiving with Undo. Undo cannot restart what archiving stops, so that is asked about first.
import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ConversationChanges } from "../../../shared/conversations/commands.ts";
import { sectionOf } from "../../../shared/conversations/sections.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { relayOf } from "../../relay/relays.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { LazyIcon, type LazyIconName } from "../../ui/lazy-icon.tsx";
import { On } from "../../ui/on-machine.tsx";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { GroupSheet } from "./group-sheet.tsx";
import type { RowRequest } from "./row.tsx";

const UNDO_SHOWN_MS = 10_000;

type Step =
  | { at: "menu" | "group" | "sending" }
  | { at: "confirm"; ended: string }
  | { at: "done"; text: string; undo: ConversationChanges; note?: string };

export function Actions({ request }: { request: Signal<RowRequest | undefined> }): VNode | undefined {
  const asked = request.value;

  function close(): void {
    if (request.value === asked) request.value = undefined;
  }

  // A swipe must not be carried out again when the list is next drawn.
  useEffect(
    () => () => {
      request.value = undefined;
    },
    [],
  );
  return (
    asked && (
      <On relay={relayOf(asked.conversation.id)}>
        <Steps key={asked} {...asked} onClose={close} />
      </On>
    )
  );
}

function Steps({ conversation: asked, skipsMenu, onClose }: RowRequest & { onClose(): void }): VNode {
  const relay = useRelay();
  const conversation = relay.overview.conversations.value.get(asked.id) ?? asked;
  const { id, title, archived, unread, reviewed, sourceCwd, hold, state, lent } = conversation;
  const [step, setStep] = useState<Step>({ at: skipsMenu ? "sending" : "menu" });
  const action = useAction();

  async function patch(body: ConversationChanges): Promise<void> {
    await relay.call("PATCH /api/conversations/:id", { params: { id }, body });
  }

  async function change(
    body: ConversationChanges,
    text: string,
    undo: ConversationChanges,
    note?: string,
  ): Promise<void> {
    await patch(body);
    setStep({ at: "done", text, undo, note });
  }

  const leftRunning = lent ? "It goes on in its terminal." : undefined;

  function archive(
    note = leftRunning ?? (sourceCwd && "Its worktree is put away, with its work."),
  ): Promise<void> {
    return change({ archived: true }, "Archived", { archived: false }, note);
  }

  async function toggleArchived(): Promise<void> {
    if (archived) return change({ archived: false }, "Unarchived", { archived: true });
    const ended = await endedByArchiving(relay, id);
    return ended ? setStep({ at: "confirm", ended }) : archive();
  }

  useEffect(() => {
    if (skipsMenu) void action.run(toggleArchived);
  }, []);
  useEffect(() => {
    const timer = step.at === "done" && !action.problem ? setTimeout(onClose, UNDO_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [step, action.problem]);

  const item = (icon: LazyIconName, label: string, work: () => Promise<void>, about?: string): VNode => (
    <button type="button" class="row" disabled={action.busy} onClick={() => action.run(work)}>
      <LazyIcon name={icon} />
      <RowText title={label}>{about}</RowText>
    </button>
  );

  if (step.at === "group") return <GroupSheet conversation={conversation} onClose={onClose} />;
  if (step.at === "menu") {
    const section = sectionOf(conversation, Date.now());
    const canSettle = section === "review" || (section === "needsYou" && state !== "waiting" && !hold);
    const markReviewed = (): Promise<void> =>
      change({ reviewed: true, unread: false }, "Reviewed", { reviewed, unread });
    return (
      <Sheet title={title} onClose={onClose}>
        <div class="menu">
          {canSettle && item("checked", "Mark as reviewed", markReviewed, "Moves it to Earlier")}
          {item("unread", unread ? "Mark as read" : "Mark as unread", () =>
            patch({ unread: !unread }).then(onClose),
          )}
          {item("folder", "Move to group", async () => setStep({ at: "group" }))}
          {item("archive", archived ? "Unarchive" : "Archive", toggleArchived)}
        </div>
        <Problem>{action.problem}</Problem>
      </Sheet>
    );
  }
  if (step.at === "confirm") {
    const confirm = (): Promise<void> => archive(leftRunning ?? "Undo does not restart what was stopped.");
    return (
      <Sheet title="Stop and archive?" onClose={onClose}>
        <p>
          Archiving “<bdi>{title}</bdi>” ends {step.ended}. Its transcript and files are kept. {leftRunning}
        </p>
        <Problem>{action.problem}</Problem>
        <button
          type="button"
          class="button danger"
          disabled={action.busy}
          onClick={() => action.run(confirm)}
        >
          Stop and archive
        </button>
      </Sheet>
    );
  }
  return (
    <div class="row-outcome" role="status">
      <div>
        <p>
          {step.at === "done" ? <b>{step.text}</b> : !action.problem && <Spinner />} <bdi>{title}</bdi>
        </p>
        {step.at === "done" && <small>{step.note}</small>}
        <Problem>{action.problem}</Problem>
      </div>
      {step.at === "done" && (
        <button
          type="button"
          class="button plain"
          disabled={action.busy}
          onClick={() => action.run(() => patch(step.undo).then(onClose))}
        >
          Undo
        </button>
      )}
      <button type="button" class="icon-button" aria-label="Dismiss" onClick={onClose}>
        <Icon name="close" />
      </button>
    </div>
  );
}

/** In words, and empty if there is nothing. It asks the relay, as this device may be behind. */
async function endedByArchiving(relay: Relay, id: string): Promise<string> {
  const params = { id };
  const [conversation, { jobs }, { watches, schedules }] = await Promise.all([
    relay.call("GET /api/conversations/:id", { params }),
    relay.call("GET /api/conversations/:id/jobs", { params }),
    relay.call("GET /api/conversations/:id/teamwork", { params }),
  ]);
  const { state, hold, pausedUntil, openCards, runningTasks, lent, servers = [] } = conversation;
  const ended = [
    !lent && (state === "working" || state === "waiting") && "its agent's turn",
    (hold || pausedUntil) && "its waiting messages",
    openCards > 0 && count(openCards, "open question"),
    runningTasks > 0 && count(runningTasks, "background task"),
    ...jobs.map(({ title }) => oneLine(title, 30)),
    servers.length > 0 && `what it serves (${servers.join(", ")})`,
    watches.length > 0 && "its watches",
    schedules.length > 0 && "its scheduled runs",
  ];
  return new Intl.ListFormat("en").format(ended.filter((each) => typeof each === "string"));
}
