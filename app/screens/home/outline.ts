// How a list of conversations is laid out: groups kept together, and each under the one whose agent started it.
import type { Conversation } from "../../../shared/conversations/conversations.ts";

export interface Thread {
  conversation: Conversation;
  started: Thread[];
}

export interface Group {
  name: string;
  threads: Thread[];
}

/** `latestFirst` sets the order: a thread or a group stands where its latest member would. */
export function outline(latestFirst: Conversation[]): (Thread | Group)[] {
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
    // A group of its own outweighs who started it.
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

export function membersOf(threads: Thread[]): Conversation[] {
  return threads.flatMap(({ conversation, started }) => [conversation, ...membersOf(started)]);
}
