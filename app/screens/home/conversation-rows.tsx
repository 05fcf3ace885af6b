import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { perRelay, useRelay } from "../../relay/relay.ts";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { age } from "../../ui/time.ts";
import { comparePath, isComparable } from "../compare/compare-path.ts";
import { PullRequestLabel } from "../shipping/pull-request-label.tsx";
import { hasStateToShow, StateLabel } from "./state-label.tsx";

const foldedGroups = perRelay(({ storage }) => {
  const key = `${storage.key}-folded-groups`;
  return { key, folded: signal<string[]>(JSON.parse(localStorage.getItem(key) ?? "[]")) };
});

export function ConversationRows({ rows }: { rows: Conversation[] }): VNode {
  return (
    <ul class="group conversation-rows">
      {outline(rows).map((entry) =>
        "name" in entry ? <GroupRows key={`group ${entry.name}`} group={entry} /> : threadRows(entry),
      )}
    </ul>
  );
}

function threadRows({ conversation, started }: Thread): VNode {
  return (
    <li key={conversation.id}>
      <Row conversation={conversation} />
      {started.length > 0 && (
        <ul class="started" aria-label={`Started by ${conversation.title}`}>
          {started.map(threadRows)}
        </ul>
      )}
    </li>
  );
}

function GroupRows({ group: { name, threads } }: { group: Group }): VNode {
  const { key, folded } = foldedGroups(useRelay());
  const isFolded = folded.value.includes(name);
  const members = membersOf(threads);
  const waiting = members.filter(({ state }) => state === "waiting").length;
  const unread = members.filter((member) => member.unread).length;

  function toggle(): void {
    folded.value = isFolded ? folded.value.filter((each) => each !== name) : [...folded.value, name];
    localStorage.setItem(key, JSON.stringify(folded.value));
  }

  return (
    <li>
      <button type="button" class="row group-heading" aria-expanded={!isFolded} onClick={toggle}>
        <Icon name={isFolded ? "next" : "down"} />
        <span class="row-text">{name}</span>
        {isFolded && unread > 0 && <span class="tag">{unread} unread</span>}
        {isFolded && waiting > 0 && <span class="badge">{waiting} waiting</span>}
      </button>
      {!isFolded && (
        <ul class="members" aria-label={name}>
          {threads.map(threadRows)}
          {members.filter(isComparable).length > 1 && (
            <li>
              <a class="button plain" href={comparePath(name)}>
                Compare their changes
              </a>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}

/** Memoised, so that a change redraws one row of a list that may have thousands. */
function Row({ conversation }: { conversation: Conversation }): VNode {
  const { id, title, state, openCards, unread, providerLabel, activityAt, pullRequest } = conversation;
  const current = useLocation().path === `/c/${id}`;
  const when = age(activityAt);
  return useMemo(
    () => (
      <a class="conversation-row" href={`/c/${id}`} aria-current={current ? "page" : undefined}>
        <span class={state === "waiting" ? "row-title urgent" : "row-title"}>{title}</span>
        <time dateTime={activityAt}>{when}</time>
        <small>
          {hasStateToShow(conversation) && (
            <>
              <StateLabel conversation={conversation} /> ·{" "}
            </>
          )}
          {providerLabel} · {placeOf(conversation)}
        </small>
        {openCards > 0 ? (
          <span class="badge">{openCards} open</span>
        ) : (
          unread && <span class="tag">Unread</span>
        )}
        {pullRequest && (
          <small class="row-pull-request">
            <PullRequestLabel pullRequest={pullRequest} />
          </small>
        )}
      </a>
    ),
    [conversation, current, when],
  );
}

/** The name of a worktree's folder means nothing to the owner. */
function placeOf({ cwd, sourceCwd, movedFrom, project, branch }: Conversation): string {
  return (sourceCwd ?? movedFrom)
    ? [folderName(project), branch].filter(Boolean).join(" · ")
    : folderName(cwd);
}

interface Thread {
  conversation: Conversation;
  started: Thread[];
}

interface Group {
  name: string;
  threads: Thread[];
}

/**
 * Keeps each group together, and puts each conversation under the one whose agent started it.
 * A thread or a group takes the position of its latest member.
 */
function outline(latestFirst: Conversation[]): (Thread | Group)[] {
  const threads = new Map<string | undefined, Thread>(
    latestFirst.map((conversation) => [conversation.id, { conversation, started: [] }]),
  );
  const top: (Thread | Group)[] = [];
  const groups = new Map<string, Group>();
  const placed = new Set<Thread>();

  function threadsOf(name: string): Thread[] {
    const group = groups.get(name) ?? { name, threads: [] };
    if (!groups.has(name)) top.push(group);
    groups.set(name, group);
    return group.threads;
  }

  function place(thread: Thread): void {
    if (placed.has(thread)) return;
    placed.add(thread);
    const { parentId, group } = thread.conversation;
    const creator = threads.get(parentId);
    // A conversation in another group than its creator is listed with its group.
    if (creator && (group === undefined || group === creator.conversation.group)) {
      creator.started.push(thread);
      place(creator);
    } else if (group === undefined) {
      top.push(thread);
    } else {
      threadsOf(group).push(thread);
    }
  }

  for (const thread of threads.values()) place(thread);
  return top;
}

function membersOf(threads: Thread[]): Conversation[] {
  return threads.flatMap(({ conversation, started }) => [conversation, ...membersOf(started)]);
}
