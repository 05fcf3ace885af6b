// Lends a conversation to its agent's own terminal program. While it is lent, the relay starts no turn in it.
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { Entry } from "../../agents/providers/archive.ts";
import type { ConversationRow } from "../../core/conversations/conversation-table.ts";
import type { Parts } from "../../core/conversations/parts.ts";
import { mustFind } from "../../core/conversations/summary.ts";
import { dismissWorker } from "../../core/conversations/turn-end.ts";
import { log } from "../../platform/config/log.ts";
import {
  leaderLives,
  type ProcessTree,
  retireProcessTree,
  treeOf,
} from "../../platform/processes/process-tree.ts";
import type { Archives } from "./archives.ts";
import { entriesSince, fingerprintOf, showEntries } from "./entries.ts";
import type { LoanFiles } from "./loan-files.ts";
import { obstacleToLending } from "./obstacle.ts";

export interface Loans {
  /** Resolves with the history's id, once no process of the relay's can write to it. */
  lend(conversationId: string, pid: number): Promise<string>;
  addHolder(conversationId: string, pid: number): void;
  takeBack(conversationId: string): Promise<void>;
  /** Takes back what nobody holds any more, now and for as long as anything is lent. */
  watch(): void;
  stop(): void;
}

/** No event tells of the end of a process that the relay did not start. */
const WATCH_EVERY_MS = 2000;
const WORKER_POLL_MS = 25;
const TERMINAL_GRACE_MS = 3000;

export function createLoans(parts: Parts, archives: Archives, files: LoanFiles): Loans {
  const { store, table, transcript, supervisor, alarms } = parts;
  const returning = new Map<string, Promise<void>>();
  let isStopped = false;

  const historyOf = (row: ConversationRow): Promise<Entry[]> =>
    archives.read(row.provider, row.cwd, row.session_id ?? "");

  function holderOf(pid: number): ProcessTree {
    const holder = treeOf(pid, crypto.randomUUID());
    if (!holder)
      throw new Refusal("invalid_input", `pid: there is no process ${pid} on the relay's machine.`);
    return holder;
  }

  function mustBeLent(id: string): void {
    if (!mustFind(parts, id).lent || returning.has(id)) {
      throw new Refusal("conflict", "The conversation was taken back meanwhile. Run `beckon resume` again.");
    }
  }

  async function lend(id: string, pid: number): Promise<string> {
    const row = mustFind(parts, id);
    const obstacle = obstacleToLending(parts, row);
    if (obstacle) throw new Refusal("conflict", obstacle);
    const holders = [holderOf(pid)];
    files.write(id, { holders });
    store.commit(() => {
      table.update(id, { lent: 1, unread: 0 });
      dismissWorker(parts, id);
    });
    watch();
    try {
      // The agent may save as it exits.
      while (supervisor.find(id)) await Bun.sleep(WORKER_POLL_MS);
      const known = (await historyOf(row)).map(fingerprintOf);
      mustBeLent(id);
      files.write(id, { holders, known });
    } catch (error) {
      await takeBack(id);
      throw error;
    }
    store.commit(() => transcript.notice(id, "info", "Opened in a terminal."));
    return row.session_id ?? "";
  }

  async function bringBack(row: ConversationRow): Promise<void> {
    const { id } = row;
    const { holders, known } = files.read(id);
    const [, terminal] = holders;
    if (terminal && leaderLives(terminal)) await retireProcessTree(terminal, TERMINAL_GRACE_MS);
    const history = known && (await historyOf(row).catch((error: unknown) => new Error(messageOf(error))));
    // The next relay finds the loan as it is, and does this again.
    if (isStopped) return;
    store.commit(() => {
      if (!table.find(id)) return;
      if (history instanceof Error) {
        const text = `Back from the terminal. The agent has what was said there, but it cannot be shown. ${history.message}`;
        transcript.notice(id, "warning", text);
      } else if (history) {
        showEntries(transcript, id, entriesSince(known ?? [], history));
        transcript.notice(id, "info", "Back from the terminal.");
      }
      table.update(id, { lent: 0 });
      table.markActive(id);
      parts.changed(id);
    });
    files.remove(id);
  }

  function takeBack(id: string): Promise<void> {
    const row = table.find(id);
    if (!row) files.remove(id);
    if (!row?.lent) return Promise.resolve();
    const work = returning.get(id) ?? bringBack(row).finally(() => returning.delete(id));
    returning.set(id, work);
    return work;
  }

  function watch(): void {
    const lent = store.all<{ id: string }>("SELECT id FROM conversations WHERE lent");
    if (lent.length > 0) alarms.set("loans", Date.now() + WATCH_EVERY_MS, watch);
    for (const { id } of lent) {
      takeBackIfLeft(id).catch((error: unknown) => log("Could not take a conversation back", error));
    }
  }

  async function takeBackIfLeft(id: string): Promise<void> {
    if (!files.read(id).holders.some(leaderLives)) await takeBack(id);
  }

  return {
    lend,
    addHolder(id, pid) {
      mustBeLent(id);
      const loan = files.read(id);
      files.write(id, { ...loan, holders: [...loan.holders, holderOf(pid)] });
    },
    takeBack,
    watch,
    stop() {
      isStopped = true;
    },
  };
}
