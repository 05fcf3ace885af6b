// Follows the sessions that hooks report from plain terminals. Each is a conversation that is lent for as long as its
// terminal has it. Like `advance`, `look` decides from what is stored, here in the mailbox and the database, so a relay
// that starts again simply looks again.
import { type FSWatcher, readdirSync, watch } from "node:fs";
import type * as z from "zod";
import type { ConversationState } from "../../../shared/conversations/conversations.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { findProcess } from "../../platform/processes/process-table.ts";
import { leaderLives } from "../../platform/processes/process-tree.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Alarms, iso } from "../../platform/store/time.ts";
import { TITLE_CHARACTERS } from "./histories.ts";
import { callKey } from "./history-lines.ts";
import { type Ask, askSchema, type Note, noteSchema } from "./hooks/letters.ts";
import { noteName, openMailbox } from "./hooks/mailbox.ts";
import { type Loans, TERMINAL_GRACE_MS } from "./loans.ts";
import { type TakeOverOptions, takeOver } from "./take-over.ts";
import { createTerminalCards, hookIds, type OpenAsk } from "./terminal-cards.ts";
import { afterReports, isInTurn, presentState, type Reported, saysItIsBusy } from "./terminal-state.ts";
import { firstPrompt, HISTORY_LAG_MS, type News, readNews, showNews } from "./terminal-transcript.ts";

export interface TerminalSessionsOptions extends TakeOverOptions {
  home: Home;
  config: Pick<ConfigFile, "current">;
  store: Store;
  events: EventLog;
  alarms: Alarms;
  credentials: Pick<Credentials, "list" | "revoke">;
  cards: Cards;
}

/** How far a session has been followed. */
interface Session {
  conversationId: string;
  /** The latest. */
  note: Note;
  reported: Reported;
  /** It had no prompt yet to take its title from. */
  isUntitled?: boolean;
  /** Its turn has ended, and that has yet to be announced. */
  hasNews?: boolean;
  /** When its last hook ran. */
  endedAt?: number;
  /** How much has been read of its history, and of those of its sub-agents that have asked. */
  bytes: Record<string, number>;
  /** Claude's calls that may yet ask for permission, by id. */
  calls: Record<string, { tool: string; key: string }>;
  asks: OpenAsk[];
}

const ASK_FILE = /^(.+)\.(ask|shown|answer|taken)$/;
/** Only the mailbox is watched. A process, a history and Claude's status are polled. */
const LOOK_EVERY_MS = { busy: 500, idle: 2000 };
/** Claude's status says that it waits a moment before its hook asks, so even Away holds a notification this long. */
const AWAY_HOLD_SECONDS = 2;
const WAITS_FOR_CHARACTERS = 120;

export function createTerminalSessions(options: TerminalSessionsOptions, loans: Pick<Loans, "forget">) {
  const { home, config, store, events, alarms, credentials, conversations, cards } = options;
  const mailbox = openMailbox(home.root);
  const terminalCards = createTerminalCards(options, mailbox);
  let watcher: FSWatcher | undefined;
  let wasAway = mailbox.isAway();

  const lookSoon = (): void => watcher && alarms.set("terminals", Date.now(), look);
  const stored = (): Session[] =>
    store
      .all<{ progress: string }>("SELECT progress FROM terminal_sessions")
      .map((row) => JSON.parse(row.progress));

  function readLetter<Letter>(name: string, schema: z.ZodType<Letter>): Letter | undefined {
    try {
      const text = mailbox.read(name);
      return text === undefined ? undefined : schema.parse(JSON.parse(text));
    } catch (error) {
      log(`Dropped ${mailbox.pathOf(name)}, which no hook of this version wrote`, error);
      mailbox.remove(name);
      return undefined;
    }
  }

  /** Of the programs that still run, latest first. */
  function readNotes(): Note[] {
    const notes = readdirSync(mailbox.folder)
      .filter((name) => name.endsWith(".note"))
      .flatMap((name) => {
        const note = readLetter(name, noteSchema);
        if (note && leaderLives(note.program)) return note;
        if (note) mailbox.remove(name);
        return [];
      });
    return notes.sort((a, b) => b.at - a.at);
  }

  function look(): void {
    if (wasAway !== mailbox.isAway())
      store.commit(() => events.announce({ type: "changed", topic: "settings" }));
    wasAway = mailbox.isAway();
    const sessions = new Map(stored().map((session) => [session.note.sessionId, session]));
    const known = new Set([...sessions.values()].flatMap(({ asks }) => asks.flatMap(hookIds)));
    // A hook writes its note before its request, so every request that is read here has its note read below.
    const newAsks = new Map<string, Ask>();
    for (const id of new Set(readdirSync(mailbox.folder).flatMap((name) => ASK_FILE.exec(name)?.[1] ?? []))) {
      const ask = known.has(id) ? undefined : readLetter(`${id}.ask`, askSchema);
      if (ask && leaderLives(ask.hook)) newAsks.set(id, ask);
      else if (!known.has(id)) terminalCards.removeFiles(id);
    }
    const notes = readNotes();

    for (const sessionId of new Set([...sessions.keys(), ...notes.map((note) => note.sessionId)])) {
      const note = notes.find((each) => each.sessionId === sessionId);
      const asks = [...newAsks]
        .filter(([, ask]) => ask.sessionId === sessionId)
        .sort(([, a], [, b]) => a.at - b.at);
      try {
        store.commit(() => {
          const session = sessions.get(sessionId) ?? (note && adopt(note, asks.length > 0));
          if (session) follow(session, note, asks, notes);
        }, "lazy");
      } catch (error) {
        log("Could not follow a session in a terminal", error);
        if (error instanceof Refusal && note) mailbox.remove(noteName(sessionId, note.program.pid));
      }
    }
    const left = stored();
    const isBusy = left.some(
      ({ reported, asks, endedAt }) => isInTurn(reported.state) || asks.length > 0 || endedAt,
    );
    const delay = isBusy || notes.some(({ at }) => at > Date.now() - HISTORY_LAG_MS) ? "busy" : "idle";
    if (left.length + notes.length > 0) alarms.set("terminals", Date.now() + LOOK_EVERY_MS[delay], look);
  }

  /** Finds or makes the session's conversation. One in which nothing has been said yet gets none. */
  function adopt(note: Note, asks: boolean): Session | undefined {
    const { agent, sessionId, cwd, history } = note;
    const [known] = conversations.read.records({ session_id: sessionId });
    const id = known?.id ?? crypto.randomUUID();
    if (!known) {
      if (!asks && !firstPrompt(readNews(agent, history, 0))) return undefined;
      conversations.create({ id, provider: agent, cwd, sessionId });
    } else if (!conversations.get(id).lent) {
      // The terminal cannot be refused, so Beckon's own agent gives way at once.
      if (conversations.get(id).turn) conversations.stop(id, { hold: true, tasks: true });
      conversations.notice(id, "info", "Opened in a terminal.");
    }
    closeCards(id, "The conversation was opened in a terminal.");
    conversations.setLent(id, true);
    store.afterCommit(() => loans.forget(id));
    const bytes = { [history]: known ? note.openedAtByte : 0 };
    return {
      conversationId: id,
      note: { ...note, at: 0 },
      reported: { state: "idle", at: 0 },
      isUntitled: !known,
      bytes,
      calls: {},
      asks: [],
    };
  }

  function follow(session: Session, note: Note | undefined, newAsks: [string, Ask][], all: Note[]): void {
    const { conversationId: id } = session;
    if (note && note.at !== session.note.at) {
      // An earlier note is that of a second terminal, which is left when the first has closed.
      session.hasNews = note.at > session.note.at && ["finishes", "fails"].includes(note.moment);
      session.note = note;
    }
    session.endedAt = note ? undefined : (session.endedAt ?? Date.now());
    const { program, isShared } = session.note;
    // A program that quits writes to its history until it exits. After /clear it lives on, with another session.
    const livesOn = isShared || all.some((other) => other.program.pid === program.pid);
    const hasEnded =
      session.endedAt !== undefined &&
      (livesOn || !leaderLives(program) || Date.now() > session.endedAt + TERMINAL_GRACE_MS);

    const news = readOn(session, session.note.history);
    showNews(conversations, id, news);
    const prompt = session.isUntitled && firstPrompt(news);
    if (prompt) {
      conversations.change(id, { title: oneLine(prompt, TITLE_CHARACTERS) });
      session.isUntitled = false;
    }
    let hasAsked = false;
    for (const [askId, ask] of newAsks) {
      if (!terminalCards.raise(id, askId, ask)) continue;
      session.asks.push({ id: askId, at: ask.at, hook: ask.hook, race: ask.race });
      hasAsked = true;
    }
    settleRaces(session, session.note.history, news);
    for (const history of new Set(session.asks.flatMap(({ race }) => race?.history ?? [])))
      if (history !== session.note.history) settleRaces(session, history, readOn(session, history));
    session.reported = afterReports(session.reported, session.note, news);
    if (hasEnded) release(session);
    else keepUp(session, hasAsked, news);
  }

  function keepUp(session: Session, hasAsked: boolean, news: News): void {
    const state = presentState(session.note, session.reported);
    const twinIds = session.asks.map(({ twinId }) => twinId);
    session.asks = session.asks.filter(({ id }) => !twinIds.includes(id));
    if (!session.endedAt)
      for (const ask of session.asks) terminalCards.advance(ask, isInTurn(state), saysItIsBusy(session.note));
    session.asks = session.asks.filter(terminalCards.isOpen);
    show(session, state === "waiting" && session.asks.length > 0 ? "working" : state, hasAsked, news);
    store.run(
      `INSERT INTO terminal_sessions (conversation_id, progress) VALUES (?1, ?2)
       ON CONFLICT DO UPDATE SET progress = ?2 WHERE progress != ?2`,
      ...[session.conversationId, JSON.stringify(session)],
    );
  }

  function readOn(session: Session, history: string): News {
    const news = readNews(session.note.agent, history, session.bytes[history] ?? 0);
    session.bytes[history] = news.byte;
    return news;
  }

  function settleRaces(session: Session, history: string, { happenings }: News): void {
    if (session.note.agent !== "claude") return;
    for (const each of happenings) {
      if (each.type === "call")
        session.calls[each.id] = { tool: each.tool, key: callKey(each.tool, each.input) };
      if (each.type !== "hook_decided" && each.type !== "result") continue;
      const call = session.calls[each.id];
      delete session.calls[each.id];
      const byHook = each.type === "hook_decided";
      if (call) terminalCards.settleRace(session.asks, { ...call, history, at: each.at, byHook });
    }
  }

  /** Tells devices the session's state, and of a turn that has ended or a prompt that only the terminal can answer. */
  function show(session: Session, state: ConversationState, hasAsked: boolean, news: News): void {
    const { conversationId, note } = session;
    const before = conversations.get(conversationId).terminal;
    // Where a hook does not say the last reply, the history must have had time to.
    const hasWords = note.words !== undefined || Date.now() > note.at + HISTORY_LAG_MS / 2;
    const hasEnded = session.hasNews && hasWords && !isInTurn(state);
    const waitsFor =
      (state === "waiting" && note.moment === "waits" && oneLine(note.words ?? "", WAITS_FOR_CHARACTERS)) ||
      undefined;
    const hasChanged = before?.state !== state || before.waitsFor !== waitsFor;
    if (hasChanged || hasAsked || hasEnded) {
      const holdSeconds = Math.min(
        config.current().push.terminalHoldSeconds,
        wasAway ? AWAY_HOLD_SECONDS : Infinity,
      );
      const terminal = {
        state,
        waitsFor,
        canTakeOver: !note.isShared,
        quietUntil: iso(Date.now() + holdSeconds * 1000),
      };
      conversations.setTerminal(conversationId, terminal);
    } else if (news.happenings.length > 0) conversations.reconsider(conversationId);

    if (state === "waiting" && hasChanged)
      events.announce({ type: "terminal_waiting", conversationId }, conversationId);
    if (!hasEnded) return;
    session.hasNews = false;
    conversations.change(conversationId, { unread: true });
    const summary = note.words ?? conversations.get(conversationId).lastWords ?? "";
    const outcome = note.moment === "fails" ? "failed" : "finished";
    events.announce(
      { type: "turn_ended", conversationId, turnId: crypto.randomUUID(), outcome, summary },
      conversationId,
    );
  }

  function release({ conversationId: id, asks }: Session): void {
    const reason = "Its session in the terminal has ended.";
    for (const ask of asks) terminalCards.settleLast(ask, reason);
    closeCards(id, reason);
    // After /clear, the program's `beckon mcp` must ask for the token of its new conversation.
    for (const token of credentials.list("agent"))
      if (token.conversationId === id) credentials.revoke(token.id);
    store.run("DELETE FROM terminal_sessions WHERE conversation_id = ?", id);
    conversations.endAgent(id);
    conversations.notice(id, "info", "Back from the terminal.");
    conversations.setLent(id, false);
  }

  function closeCards(id: string, reason: string): void {
    for (const request of cards.unfinished(id))
      if (request.route !== "prompt") cards.close(request.id, reason);
  }

  cards.on.outcome(({ route }) => {
    if (route === "terminal") store.afterCommit(lookSoon);
  });
  // Its terminal's next hook makes a new conversation of it.
  conversations.on.deleted((id) => {
    const { note, asks = [] } = stored().find(({ conversationId }) => conversationId === id) ?? {};
    if (note) store.afterCommit(() => mailbox.remove(noteName(note.sessionId, note.program.pid)));
    for (const ask of asks) terminalCards.endHooks(ask);
  });

  return {
    look,
    async takeOver(id: string): Promise<void> {
      await takeOver(options, id, readNotes());
      if (watcher) look();
    },
    isAway: mailbox.isAway,
    setAway: mailbox.setAway,
    /** The conversation of the terminal program that started the process `pid`, such as its `beckon mcp`. */
    conversationAbove(pid: number, cwd: string | undefined): string | undefined {
      const notes = readNotes();
      for (let row = findProcess(pid); row && row.parent > 1; row = findProcess(row.parent)) {
        const { parent } = row;
        const own = notes.filter(({ program }) => program.pid === parent);
        const note = own.find((each) => each.cwd === cwd) ?? own[0];
        if (!note) continue;
        // Its first prompt may not be in its history yet.
        const session = stored().find((each) => each.note.sessionId === note.sessionId) ?? adopt(note, true);
        if (session) follow(session, note, [], notes);
        return session?.conversationId;
      }
      return undefined;
    },
    /** From an alarm, which tries again if the disk is full. */
    start: (): void =>
      alarms.set("terminals", Date.now(), () => {
        mailbox.write("relay", process.pid);
        watcher ??= watch(mailbox.folder, lookSoon).on("error", (error) =>
          log("Could not watch terminals", error),
        );
        look();
      }),
    stop(): void {
      watcher?.close();
      watcher = undefined;
      mailbox.remove("relay");
    },
  };
}
