// Lends a conversation to its agent's own terminal program. While it is lent, the relay starts no turn in it.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { HistoryEntry } from "../../agents/providers/archive.ts";
import { profileOf } from "../../agents/providers/catalog.ts";
import type { Archives } from "../../agents/supervisor/archives.ts";
import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { parseJsonFile } from "../../platform/config/json-file.ts";
import { log } from "../../platform/config/log.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import {
  leaderLives,
  type ProcessTree,
  retireProcessTree,
  treeOf,
} from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { showEntries } from "./histories.ts";

export interface LoansOptions {
  home: Home;
  store: Store;
  alarms: Alarms;
  conversations: Conversations;
  cards: Pick<Cards, "counts">;
  supervisor: Pick<Supervisor, "find">;
}

/** The relay gets no exit event for a process that it did not start, so it polls. */
const WATCH_EVERY_MS = 2000;
const WORKER_POLL_MS = 25;
export const TERMINAL_GRACE_MS = 3000;

/** A loan names processes of this machine, so it is stored in a file and stays out of database backups. */
const loanSchema = z.object({
  /** `beckon resume`, then the terminal program. The loan lasts while either lives. */
  holders: z.array(z.object({ pid: z.number(), started: z.number(), boot: z.string(), mark: z.string() })),
  /** The fingerprints of the history as it was lent. Missing until it has been read. */
  known: z.array(z.string()).optional(),
});
type Loan = z.infer<typeof loanSchema>;

export type Loans = ReturnType<typeof createLoans>;

export function createLoans(options: LoansOptions, archives: Archives) {
  const { home, store, alarms, conversations, cards, supervisor } = options;
  const returning = new Map<string, Promise<void>>();
  let isStopped = false;

  const fileOf = (id: string): string => join(home.root, "loans", `${id}.json`);
  const writeLoan = (id: string, loan: Loan): void => writeAtomically(fileOf(id), JSON.stringify(loan));
  const removeLoan = (id: string): void => rmSync(fileOf(id), { force: true });
  const sessionOf = (id: string): string | undefined => conversations.read.records({ id })[0]?.sessionId;
  const historyOf = ({ id, provider, cwd }: Conversation): Promise<HistoryEntry[]> =>
    archives.read(provider, cwd, sessionOf(id) ?? "");

  function readLoan(id: string): Loan {
    const file = fileOf(id);
    return existsSync(file) ? parseJsonFile(file, readFileSync(file, "utf8"), loanSchema) : { holders: [] };
  }

  /** Why a conversation cannot go to a terminal now, with the remedy. */
  function obstacle({ id, provider, providerLabel, ...conversation }: Conversation): string | undefined {
    if (conversation.attached) return "This agent was started elsewhere. Go on with it there.";
    if (!profileOf(provider).terminal)
      return `${providerLabel} has no terminal program that Beckon can open. Go on with it here.`;
    if (conversation.guarded)
      return "A guarded conversation would lose its guard in a terminal. Go on with it here.";
    if (conversation.lent)
      return "It is open in a terminal already. Quit it there, or take it back in the app.";
    if (conversation.turn) return "Its agent is in the middle of a turn. Wait for that to end, or stop it.";
    if (sessionOf(id) === undefined) return "Its agent has no history yet. Send it a message first.";
    if (cards.counts(id).blocking > 0) return "It has an open card. Answer that first.";
    if (conversation.runningTasks > 0) {
      return "A task of its agent is still running, and would be ended. Wait for it, or ask the agent to stop it.";
    }
    return undefined;
  }

  function holderOf(pid: number): ProcessTree {
    const holder = treeOf(pid, crypto.randomUUID());
    if (!holder)
      throw new Refusal("invalid_input", `pid: there is no process ${pid} on the relay's machine.`);
    return holder;
  }

  function mustBeLent(id: string): void {
    if (!conversations.get(id).lent || returning.has(id)) {
      throw new Refusal("conflict", "The conversation was taken back meanwhile. Run `beckon resume` again.");
    }
  }

  /** Resolves with the session id, once the worker has exited and can no longer write to the history. */
  async function lend(id: string, pid: number): Promise<string> {
    const conversation = conversations.get(id);
    const reason = obstacle(conversation);
    if (reason) throw new Refusal("conflict", reason);
    const holders = [holderOf(pid)];
    writeLoan(id, { holders });
    conversations.setLent(id, true);
    watch();
    try {
      // The agent may write to its history as it exits, so wait before reading it.
      while (supervisor.find(id)) await Bun.sleep(WORKER_POLL_MS);
      const known = (await historyOf(conversation)).map(fingerprintOf);
      mustBeLent(id);
      writeLoan(id, { holders, known });
    } catch (error) {
      await takeBack(id);
      throw error;
    }
    conversations.notice(id, "info", "Opened in a terminal.");
    return sessionOf(id) ?? "";
  }

  async function bringBack(conversation: Conversation): Promise<void> {
    const { id } = conversation;
    const { holders, known } = readLoan(id);
    const [, terminal] = holders;
    if (terminal && leaderLives(terminal)) await retireProcessTree(terminal, TERMINAL_GRACE_MS);
    const history =
      known && (await historyOf(conversation).catch((error: unknown) => new Error(messageOf(error))));
    // If the relay is stopping, leave the loan as it is. The next relay takes it back.
    if (isStopped) return;
    store.commit(() => {
      const now = conversations.find(id);
      if (!now?.lent || now.terminal) return;
      if (history instanceof Error) {
        const text = `Back from the terminal. The agent has what was said there, but it cannot be shown. ${history.message}`;
        conversations.notice(id, "warning", text);
      } else if (history) {
        showEntries(conversations, id, entriesSince(known ?? [], history));
        conversations.notice(id, "info", "Back from the terminal.");
      }
      conversations.setLent(id, false);
    });
    removeLoan(id);
  }

  function takeBack(id: string): Promise<void> {
    const conversation = conversations.find(id);
    if (!conversation) removeLoan(id);
    if (!conversation?.lent) return Promise.resolve();
    const work = returning.get(id) ?? bringBack(conversation).finally(() => returning.delete(id));
    returning.set(id, work);
    return work;
  }

  /** Takes back each loan whose processes have all exited, and repeats while anything is lent. */
  function watch(): void {
    const lent = conversations.read.records({ lent: 1 }).filter(({ id }) => !conversations.get(id).terminal);
    if (lent.length > 0) alarms.set("loans", Date.now() + WATCH_EVERY_MS, watch);
    for (const { id } of lent) {
      takeBackIfLeft(id).catch((error: unknown) => log("Could not take a conversation back", error));
    }
  }

  async function takeBackIfLeft(id: string): Promise<void> {
    if (!readLoan(id).holders.some(leaderLives)) await takeBack(id);
  }

  return {
    obstacle,
    lend,
    addHolder(id: string, pid: number): void {
      mustBeLent(id);
      if (conversations.get(id).terminal) return;
      const loan = readLoan(id);
      writeLoan(id, { ...loan, holders: [...loan.holders, holderOf(pid)] });
    },
    takeBack,
    /** The terminal's hooks have spoken, and `terminal-sessions.ts` looks after the conversation from here on. */
    forget: removeLoan,
    watch,
    stop(): void {
      isStopped = true;
    },
  };
}

function fingerprintOf({ kind, text }: HistoryEntry): string {
  return Bun.hash(`${kind} ${text}`).toString(36);
}

/**
 * The entries after the unchanged start of the history. Comparing lengths would not work, because an agent
 * can compact or rewind its history.
 */
function entriesSince(known: string[], entries: HistoryEntry[]): HistoryEntry[] {
  const firstNew = entries.findIndex((entry, index) => fingerprintOf(entry) !== known[index]);
  return firstNew < 0 ? [] : entries.slice(firstNew);
}
