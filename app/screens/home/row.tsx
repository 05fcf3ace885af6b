import { signal } from "@preact/signals";
import type { TargetedPointerEvent, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { count } from "../../../shared/text/count.ts";
import { isAsleep, machineName, relayOf } from "../../relay/relays.ts";
import { Counts } from "../../ui/counts.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { useLocation } from "../../ui/location.ts";
import { age } from "../../ui/time.ts";
import { PullRequestLabel } from "../shipping/pull-request-label.tsx";
import { hasStateToShow, StateLabel } from "./state-label.tsx";

/** Any other provider's mark is the first two letters of its name, which these two share. */
const MARKS: Record<string, string> = { Codex: "Cx", Copilot: "Cp" };
const SWIPE_PX = 96;

export interface RowRequest {
  conversation: Conversation;
  /** It is archived or unarchived at once, as by a swipe. */
  skipsMenu?: boolean;
}

/** The row whose menu or swipe was used last. */
export const requested = signal<RowRequest | undefined>(undefined);
const Actions = lazy(async () => (await import("./row-actions.tsx")).Actions);

/** The menu of a row, and what came of it. Put it below the scrolling list, since the row itself may go. */
export function RowActions(): VNode | undefined {
  return requested.value && <Actions request={requested} />;
}

/** Memoised, so that a change redraws one row of a list that may have thousands. */
export function Row({ conversation }: { conversation: Conversation }): VNode {
  const { id, title, state, unread, archived, providerLabel, activityAt } = conversation;
  const current = useLocation().path.split("/")[2] === id;
  const when = age(activityAt);
  const relay = relayOf(id);
  const machine = isAsleep(relay) ? `${machineName(relay)} (asleep)` : machineName(relay);

  function ask(skipsMenu: boolean): void {
    requested.value = { conversation, skipsMenu };
  }

  return useMemo(
    () => (
      <div class="swipe" data-action={archived ? "Unarchive" : "Archive"}>
        <a
          class={`conversation-row is-${state}`}
          href={`/c/${id}`}
          aria-current={current ? "page" : undefined}
          onPointerDown={(event) => followSwipe(event, () => ask(true))}
        >
          <bdi class={state === "waiting" ? "row-title urgent" : "row-title"}>{title}</bdi>
          <time dateTime={activityAt}>
            {unread && <span class="unread">Unread </span>}
            {when}
          </time>
          <span class="row-words">{wordsOf(conversation)}</span>
          {factsOf(conversation, machine)}
          <span class="provider-mark" role="img" aria-label={providerLabel} title={providerLabel}>
            {MARKS[providerLabel] ?? [...providerLabel].slice(0, 2).join("")}
          </span>
        </a>
        <button
          type="button"
          class="icon-button"
          aria-label="Actions"
          aria-description={title}
          aria-haspopup="dialog"
          onClick={() => ask(false)}
        >
          <Icon name="more" />
        </button>
      </div>
    ),
    [conversation, current, when, machine],
  );
}

function wordsOf(conversation: Conversation): VNode[] {
  const { state, turn, openCards, lastWords } = conversation;
  const words = (state === "working" && (turn?.retrying?.reason ?? turn?.doing)) || lastWords;
  const speaksForItself = state === "working" && words && turn && !turn.stalled && !turn.retrying;
  return [
    hasStateToShow(conversation) && !speaksForItself && <StateLabel conversation={conversation} />,
    openCards > 0 && <span>{openCards} open</span>,
    words && <bdi>{words}</bdi>,
    turn?.progress && <span>{`${turn.progress.done} of ${turn.progress.of} done`}</span>,
  ].filter((part) => typeof part === "object");
}

function factsOf({ project, branch, changes, pullRequest, servers }: Conversation, machine?: string): VNode {
  return (
    <small class="row-facts">
      <bdi>{[machine, folderName(project), branch].filter(Boolean).join(" · ")}</bdi>
      {changes &&
        (changes.added + changes.removed > 0 ? (
          <Counts {...changes} />
        ) : (
          <span>{count(changes.files, "file")}</span>
        ))}
      {pullRequest && <PullRequestLabel pullRequest={pullRequest} />}
      {servers && <bdi class="serving">Serving {servers.join(" ")}</bdi>}
    </small>
  );
}

/** The row follows a finger to the left. The browser cancels the pointer if the list scrolls instead. */
function followSwipe(down: TargetedPointerEvent<HTMLElement>, onSwiped: () => void): void {
  if (down.pointerType !== "touch") return;
  const row = down.currentTarget;
  const pulled = ({ clientX }: PointerEvent): number => Math.max(0, down.clientX - clientX);
  row.onpointermove = (event) => {
    row.style.translate = `${-pulled(event)}px`;
  };
  row.onpointerup = row.onpointercancel = (event) => {
    row.onpointermove = row.onpointerup = null;
    row.style.translate = "";
    if (event.type === "pointerup" && pulled(event) > SWIPE_PX) onSwiped();
  };
}
