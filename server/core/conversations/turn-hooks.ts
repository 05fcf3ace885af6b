// Runs the hooks that a turn waits for before it begins, before its agent gets a message, and after it ends.
import { messageOf } from "../../../shared/http/errors.ts";
import { log } from "../../platform/config/log.ts";
import type { Context } from "./context.ts";
import type { TurnHook } from "./hooks.ts";
import { summarize } from "./summary.ts";
import type { TurnRow } from "./turn-table.ts";

/** The hooks that this process is running for a conversation. They are for one turn at a time. */
export interface HookRun {
  turnId: string;
  abort: AbortController;
}

const HOOKS_BY_PHASE = { preparing: "beforeTurn", running: "beforePrompt" } as const;

export function hooksFor(
  context: Context,
  when: "beforeTurn" | "beforePrompt" | "afterTurn",
  conversationId: string,
): TurnHook[] {
  const hooks = context.hooks[when];
  const row = hooks.length > 0 && context.table.find(conversationId);
  if (!row) return [];
  const conversation = summarize(context, row);
  return hooks.filter((hook) => hook.appliesTo(conversation));
}

/**
 * Runs a turn's hooks one after another, once the present transaction is stored. `done` then runs in a transaction,
 * with the error of a hook that failed. It does not run if the hooks were aborted.
 */
export function runHooks(
  context: Context,
  turn: TurnRow,
  done: (error?: string) => void,
  messageId: string = turn.id,
): void {
  const { store, hookRuns, alarms } = context;
  const { id: turnId, conversation_id: conversationId } = turn;
  const { phase } = turn;
  const when = phase === "preparing" || phase === "running" ? HOOKS_BY_PHASE[phase] : "afterTurn";
  const abort = new AbortController();
  const signal = AbortSignal.any([abort.signal, context.closing]);

  async function run(): Promise<string | undefined> {
    let failure: string | undefined;
    for (const hook of hooksFor(context, when, conversationId)) {
      try {
        await hook.run({ conversationId, turnId, messageId, signal });
      } catch (error) {
        if (!signal.aborted) log(`A hook failed while ${turn.phase} a turn`, error);
        failure ??= messageOf(error);
      }
      // A turn that cannot begin needs no more preparing. After a turn, each feature still has its own work to do.
      if (signal.aborted || (failure !== undefined && when === "beforeTurn")) break;
    }
    return failure;
  }

  function settle(error: string | undefined): void {
    // An alarm is tried again if it throws, as it does on a full disk.
    alarms.set(`hooks-${conversationId}`, 0, () =>
      store.commit(() => {
        if (!signal.aborted) done(error);
        store.afterCommit(() => hookRuns.delete(conversationId));
        context.changed(conversationId);
      }),
    );
  }

  store.afterCommit(() => {
    if (hookRuns.has(conversationId) || signal.aborted) return;
    hookRuns.set(conversationId, { turnId, abort });
    void run().then(settle, (error: unknown) => settle(messageOf(error)));
  });
}

/** Forgets a turn that has not begun, and aborts its hooks. Its message, if it is still queued, is prepared anew. */
export function dropPreparedTurn({ turns, store, hookRuns }: Context, conversationId: string): void {
  const turn = turns.upcoming(conversationId);
  if (!turn) return;
  turns.undo(turn.id);
  store.afterCommit(() => {
    const run = hookRuns.get(conversationId);
    if (run?.turnId === turn.id) run.abort.abort();
  });
}
