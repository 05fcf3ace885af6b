// Follows the sessions that hooks report from plain terminals. Each is a conversation that is lent for as long as its
// terminal has it. Like `advance`, `look` decides from what is stored, here in the mailbox and the database, so a relay
// that starts again simply looks again.
import { type FSWatcher, readdirSync, watch } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod";
import type { ConversationState } from "../../../shared/conversations/conversations.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { findProcess } from "../../platform/processes/process-table.ts";
import { leaderLives, retireProcessTree, untilExited } from "../../platform/processes/process-tree.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Alarms, iso } from "../../platform/store/time.ts";
import { TITLE_CHARACTERS } from "./histories.ts";
import { callKey } from "./history-lines.ts";
import { claudeStatus, hooksOf } from "./hooks/agents.ts";
import { type Ask, askSchema, type Note, noteSchema } from "./hooks/letters.ts";
import { noteName, openMailbox } from "./hooks/mailbox.ts";
import { type Loans, TERMINAL_GRACE_MS } from "./loans.ts";
import { createTerminalCards, type OpenAsk } from "./terminal-cards.ts";
import { firstPrompt, type News, readNews, showNews } from "./terminal-transcript.ts";

export interface TerminalSessionsOptions {
  home: Home;
  config: Pick<ConfigFile, "current">;
  store: Store;
  events: EventLog;
  alarms: Alarms;
  credentials: Pick<Credentials, "list" | "revoke">;
  providers: Pick<Providers, "launch">;
  conversations: Conversations;
  cards: Cards;
}

/** How far a session has been followed. */
interface Session {
  conversationId: string;
  /** The latest. */
  note: Note;
  /** What its hooks and its history last said, and when. */
  state: ConversationState;
  stateAt: number;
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

const STATE_AFTER: Record<Note["moment"], ConversationState> = {
  starts: "idle",
  works: "working",
  waits: "waiting",
  finishes: "idle",
  fails: "failed",
};

/** Only the mailbox is watched. A process, a history and Claude's status are polled. */
const LOOK_EVERY_MS = { busy: 500, idle: 2000 };
/** An agent writes its history a moment after the fact. */
const HISTORY_LAG_MS = 3000;
/** Claude's status says that it waits a moment before its hook asks, so even Away holds a notification this long. */
const AWAY_HOLD_SECONDS = 2;

export function createTerminalSessions(options: TerminalSessionsOptions, loans: Pick<Loans, "forget">) {
  const { home, config, store, events, alarms, credentials, providers, conversations, cards } = options;
  const mailbox = openMailbox(home.root);
  const terminalCards = createTerminalCards(options, mailbox);
  let watcher: FSWatcher | undefined;
  let wasAway = mailbox.isAway();

  const lookSoon = (): void => watcher && alarms.set("terminals", Date.now(), look);
  const stored = (): Session[] =>
    store
      .all<{ progress: string }>("SELECT progress FROM terminal_sessions")
      .map((row) => JSON.parse(row.progress));
  const storedOf = (id: string): Session | undefined => stored().find((each) => each.conversationId === id);
  const namesOf = (ending: string): string[] =>
    readdirSync(mailbox.folder).filter((name) => name.endsWith(ending));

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
    const notes = namesOf(".note").flatMap((name) => {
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
    const known = new Set([...sessions.values()].flatMap(({ asks }) => asks.map(({ id }) => id)));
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
    const isBusy = left.some(({ state, asks, endedAt }) => state !== "idle" || asks.length > 0 || endedAt);
    const delay = isBusy || notes.some(({ at }) => at > Date.now() - HISTORY_LAG_MS) ? "busy" : "idle";
    if (left.length + notes.length > 0) alarms.set("terminals", Date.now() + LOOK_EVERY_MS[delay], look);
  }

  /** Finds or makes the session's conversation. One in which nothing has been said yet gets none. */
  function adopt(note: Note, asks: boolean): Session | undefined {
    const { agent, sessionId, cwd, history } = note;
    const [known] = conversations.read.records({ session_id: sessionId });
    const id = known?.id ?? crypto.randomUUID();
    if (!known) {
      const prompt = firstPrompt(readNews(agent, history, 0));
      if (!prompt && !asks) return undefined;
      conversations.create({
        id,
        provider: agent,
        cwd,
        sessionId,
        title: oneLine(prompt ?? "", TITLE_CHARACTERS),
      });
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
      state: "idle",
      stateAt: 0,
      bytes,
      calls: {},
      asks: [],
    };
  }

  function follow(session: Session, note: Note | undefined, newAsks: [string, Ask][], all: Note[]): void {
    const { conversationId: id } = session;
    if (note && note.at !== session.note.at) {
      session.note = note;
      session.hasNews = note.moment === "finishes" || note.moment === "fails";
      setState(session, STATE_AFTER[note.moment], note.at);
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
    let hasAsked = false;
    for (const [askId, ask] of newAsks) {
      if (!terminalCards.raise(id, askId, ask)) continue;
      session.asks.push({ id: askId, at: ask.at, hook: ask.hook, race: ask.race });
      hasAsked = true;
    }
    settleRaces(session, session.note.history, news);
    for (const history of new Set(session.asks.flatMap(({ race }) => race?.history ?? [])))
      if (history !== session.note.history) settleRaces(session, history, readOn(session, history));
    for (const each of news.happenings) {
      // A call may end after its turn was interrupted, so only a hook says that a turn has begun.
      const isLate = each.type === "state" && each.state === "working" && session.state !== "waiting";
      if (each.type === "state" && !isLate) setState(session, each.state, each.at);
      if (each.type === "result" && session.state === "waiting" && session.note.agent === "gemini")
        setState(session, "working", session.stateAt);
    }
    if (hasEnded) release(session);
    else keepUp(session, hasAsked, news);
  }

  function keepUp(session: Session, hasAsked: boolean, news: News): void {
    const state = stateOf(session);
    const isAtRest = state !== "working" && state !== "waiting";
    const hasRested = isAtRest && Date.now() > session.stateAt + HISTORY_LAG_MS;
    if (!session.endedAt)
      for (const ask of session.asks) terminalCards.advance(ask, hasRested && session.stateAt > ask.at);
    session.asks = session.asks.filter(terminalCards.isOpen);
    if (hasRested && session.asks.length === 0) session.calls = {};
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
    const hasEnded = session.hasNews && state !== "working" && state !== "waiting";
    if (before?.state !== state || hasAsked || hasEnded) {
      const holdSeconds = Math.min(
        config.current().push.terminalHoldSeconds,
        wasAway ? AWAY_HOLD_SECONDS : Infinity,
      );
      const terminal = {
        state,
        canTakeOver: !note.isShared,
        quietUntil: iso(Date.now() + holdSeconds * 1000),
      };
      conversations.setTerminal(conversationId, terminal);
    } else if (news.happenings.length > 0) conversations.reconsider(conversationId);

    if (state === "waiting" && before?.state !== state) {
      const summary = (note.moment === "waits" && note.words) || "";
      events.announce({ type: "terminal_waiting", conversationId, summary }, conversationId);
    }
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
    for (const ask of asks) terminalCards.close(ask.id, reason);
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

  /** Ends the programs that have the conversation, between turns only. It is back once they have exited. */
  async function takeOver(id: string): Promise<void> {
    look();
    const session = storedOf(id);
    if (!session) return;
    const notes = readNotes();
    const own = notes.filter(({ sessionId }) => sessionId === session.note.sessionId);
    const programs = [session.note, ...own].map(({ program }) => program);
    const obstacle = obstacleTo(session, own, notes);
    if (obstacle) throw new Refusal("conflict", obstacle);
    const distinct = programs.filter(
      ({ pid }, index) => programs.findIndex((each) => each.pid === pid) === index,
    );
    await Promise.all(distinct.map((program) => retireProcessTree(program, TERMINAL_GRACE_MS)));
    await untilExited(distinct, TERMINAL_GRACE_MS);
    if (watcher) look();
  }

  function obstacleTo({ conversationId, note }: Session, own: Note[], all: Note[]): string | undefined {
    const { provider, providerLabel, state } = conversations.get(conversationId);
    if ([note, ...own].some(({ isShared }) => isShared))
      return `${providerLabel} runs this in a server that its other terminals share. Quit it in the terminal.`;
    const isBusy = (now: ConversationState): boolean => now === "working" || now === "waiting";
    if (isBusy(state) || own.slice(1).some((other) => isBusy(STATE_AFTER[other.moment])))
      return "It is in the middle of a turn in the terminal. Take it over once that has ended.";
    if (all.some((other) => other.program.pid === note.program.pid && !own.includes(other)))
      return "The same program has another session open, which would end too. Close that one in the terminal.";
    // This throws if the agent cannot run here.
    const { env } = providers.launch(provider);
    if (resolve(hooksOf[note.agent].folder(env)) === resolve(note.folder)) return undefined;
    return `That terminal keeps its histories in ${note.folder}, where Beckon's ${providerLabel} does not look. Name that folder in the provider's "env" in config.json.`;
  }

  cards.on.outcome(({ route }) => {
    if (route === "terminal") store.afterCommit(lookSoon);
  });
  // Its terminal's next hook makes a new conversation of it.
  conversations.on.deleted((id) => {
    const { note } = storedOf(id) ?? {};
    if (note) store.afterCommit(() => mailbox.remove(noteName(note.sessionId, note.program.pid)));
  });

  return {
    look,
    takeOver,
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
        const find = (): Session | undefined =>
          stored().find((each) => each.note.sessionId === note.sessionId);
        // Its first prompt may not be in its history yet.
        const session = find() ?? adopt(note, true);
        if (session) follow(session, note, [], notes);
        return session?.conversationId;
      }
      return undefined;
    },
    start(): void {
      mailbox.write("relay", process.pid);
      watcher = watch(mailbox.folder, lookSoon).on("error", (error) =>
        log("Could not watch terminals", error),
      );
      look();
    },
    stop(): void {
      watcher?.close();
      watcher = undefined;
      mailbox.remove("relay");
    },
  };
}

const ASK_FILE = /^(.+)\.(ask|shown|answer|taken)$/;

/** Hooks and the history report apart, so the later report counts, whichever is read first. */
function setState(session: Session, state: ConversationState, at: number): void {
  if (at >= session.stateAt) Object.assign(session, { state, stateAt: at });
}

function stateOf({ note, state }: Session): ConversationState {
  const own = note.agent === "claude" ? claudeStatus(note.folder, note.program.pid) : undefined;
  if (own?.sessionId !== note.sessionId) return state;
  if (own.status === "busy") return "working";
  // A dialog such as /config was opened by someone who is at the desk.
  if (own.status === "waiting") return own.waitingFor === "dialog open" ? state : "waiting";
  // The status lags behind the hook of a prompt that was just sent.
  const hasJustBegun = state === "working" && Number(own.statusUpdatedAt) < note.at;
  return state === "failed" || hasJustBegun ? state : "idle";
}
