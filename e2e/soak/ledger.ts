// What the soak's agents, jobs and owner saw, set against what the relay says. It shares no code with the relay.

/** A folder's files, by path. */
export type Files = Record<string, string>;

export interface Rule {
  program: string;
  effect: "allow" | "deny";
}

/**
 * One line of a machine's ledger. Every process appends to the same file, so the order of lines is the order in which
 * things happened. A prompt is named `prompt-<conversation>-<number>`, and an approval by its command.
 */
export type Entry =
  // From agents, terminals and jobs, before they act.
  | { pid: number }
  | { ran: string }
  | { stillRuns: string }
  | { asks: string }
  | { got: string; question: string }
  | { said: string; reply: string }
  // From the owner, once the relay has acknowledged it.
  | { sent: string }
  | { answered: string; question: string }
  | { cancelled: string }
  | { job: string; state: string; output: string; wanted: "done" | "stopped" }
  | { filesAfter: string; found: Files; wanted: Files }
  // A rule may hold from `adding` to `removed`, and must hold from `added` to `removing`.
  | { rule: Rule; stage: "adding" | "added" | "removing" | "removed" }
  | { restored: true };

/** How the relay and the machine stand at the end, or just before a restore. */
export interface FinalState {
  history: {
    question: string;
    kind: string;
    status: string;
    answer?: string;
    delivery?: string;
    reason?: string;
  }[];
  openCards: string[];
  /** Each conversation's replies, joined. */
  replies: string[];
  /** Every turn: the prompt that began it, if any, how it ended, and its last words. */
  turns: { prompt: string | null; outcome: string | null; closing: string | null }[];
  livingProcesses: number[];
  databaseFaults: string[];
}

export function having<Key extends string>(
  ledger: Entry[],
  key: Key,
): Extract<Entry, Record<Key, unknown>>[] {
  return ledger.filter((entry): entry is Extract<Entry, Record<Key, unknown>> => key in entry);
}

export function violations(ledger: Entry[], finalState: FinalState): string[] {
  // A restored relay has forgotten part of the past, so that is checked before the restore.
  const start = ledger.findLastIndex((entry) => "restored" in entry) + 1;
  const [past, present] = [ledger.slice(0, start), ledger.slice(start)];
  return [
    ...checkAnswers(present, finalState),
    ...checkPrompts(present, finalState),
    ...checkTranscripts(ledger, finalState),
    ...checkCancelled(ledger),
    ...checkJobs(present),
    ...checkFiles(present),
    ...checkRestore(past, present),
    ...finalState.openCards.map((question) => `left open: ${question}`),
    ...finalState.livingProcesses.map((pid) => `left running: process ${pid}`),
    ...finalState.databaseFaults.map((fault) => `database: ${fault}`),
  ];
}

/** For each approval that an agent got a verdict on: the rules that may have held as it waited, and one that must have. */
export function rulesInForce(ledger: Entry[]): Map<string, { may: Rule["effect"][]; must?: Rule["effect"] }> {
  const found: ReturnType<typeof rulesInForce> = new Map();
  const waiting = new Map<string, Extract<Entry, { rule: Rule }>[]>();
  // The owner has one rule at a time, so its latest stage says all that holds.
  let latest: Extract<Entry, { rule: Rule }> | undefined;
  for (const entry of ledger) {
    if ("asks" in entry) waiting.set(entry.asks, latest && latest.stage !== "removed" ? [latest] : []);
    if ("rule" in entry) {
      latest = entry;
      for (const stages of waiting.values()) stages.push(entry);
    }
    if (!("got" in entry)) continue;
    const stages = waiting.get(entry.question) ?? [];
    waiting.delete(entry.question);
    const covering = stages.filter(({ rule }) => entry.question.startsWith(`${rule.program} `));
    const [first] = covering;
    const must = stages.length === 1 && first?.stage === "added" ? first.rule.effect : undefined;
    if (first) found.set(entry.question, { may: covering.map(({ rule }) => rule.effect), must });
  }
  return found;
}

function* checkAnswers(ledger: Entry[], { history }: FinalState) {
  const byQuestion = <T extends { question: string }>(all: T[]) => Map.groupBy(all, (each) => each.question);
  const received = byQuestion(having(ledger, "got"));
  const acknowledged = byQuestion(having(ledger, "answered"));
  const cards = byQuestion(history);
  const rules = rulesInForce(ledger);

  for (const [question, all] of cards) if (all.length > 1) yield `asked twice: ${question}`;
  for (const [question, [first, ...others]] of acknowledged) {
    const card = cards.get(question)?.[0];
    if (others.length > 0) yield `two answers won: ${question}`;
    if (card?.answer !== first?.answered) yield `answer not kept: ${question}`;
    if (card?.delivery === "pending") yield `answer left pending: ${question}`;
    if (!received.has(question) && card?.delivery !== "undeliverable") yield `answer lost: ${question}`;
  }
  for (const [question, [{ got }, ...others]] of received) {
    const given = acknowledged.get(question)?.[0]?.answered;
    const { may = [], must } = rules.get(question) ?? {};
    const isExpiry = got === "Deny" && cards.get(question)?.[0]?.status === "expired";
    const isByRule = given === undefined && may.some((effect) => effect === got.toLowerCase());
    if (others.length > 0) yield `answer doubled: ${question}`;
    if (got === "Allow" && (given === "Deny" || must === "deny")) yield `ran though denied: ${question}`;
    else if (got !== given && !isExpiry && !isByRule) yield `answer invented: ${question}`;
    else if (must && given) yield `asked in spite of a rule: ${question}`;
  }
}

function* checkPrompts(ledger: Entry[], { turns }: FinalState) {
  const ran = having(ledger, "ran").map(({ ran }) => ran);
  const last = new Map<string, number>();
  for (const name of ran) {
    const [series, number] = [name.replace(/\d+$/, ""), Number(name.split("-").at(-1))];
    if (number <= (last.get(series) ?? -1)) yield `ran twice or out of order: ${name}`;
    last.set(series, number);
  }
  const outcomes = new Map(turns.map(({ prompt, outcome }) => [prompt, outcome]));
  const accountedFor = new Set([...ran, ...having(ledger, "cancelled").map(({ cancelled }) => cancelled)]);
  for (const { sent } of having(ledger, "sent")) {
    if (!accountedFor.has(sent) && !["failed", "interrupted"].includes(outcomes.get(sent) ?? ""))
      yield `prompt lost: ${sent}`;
  }
}

/** A turn that finished shows all that was said. One that was cut short shows the start of it. */
function* checkTranscripts(ledger: Entry[], { replies, turns }: FinalState) {
  const said = Map.groupBy(having(ledger, "said"), ({ reply }) => reply);
  const chunks = replies.flatMap((text) => text.match(/[^;]*;|[^;]+$/g) ?? []);
  for (const [reply, shown] of Map.groupBy(chunks, (chunk) => chunk.split(":")[0] ?? "")) {
    if (shown.some((chunk, index) => chunk !== said.get(reply)?.[index]?.said))
      yield `transcript differs: ${reply}`;
  }
  for (const { prompt, outcome, closing } of turns) {
    const name = prompt ?? `a turn that its agent started, ending ${closing}`;
    if (outcome === null) yield `turn left running: ${name}`;
    if (outcome === "finished" && !closing?.endsWith("$ 🐑;")) yield `transcript cut short: ${name}`;
  }
}

/** A cancelled message never runs. A stopped job may have run, but does nothing once it shows as stopped. */
function* checkCancelled(ledger: Entry[]) {
  const cancelled = new Set(having(ledger, "cancelled").map((entry) => entry.cancelled));
  const ended = new Set<string>();
  for (const entry of ledger) {
    if ("job" in entry) ended.add(entry.job);
    const name = "ran" in entry ? entry.ran : "stillRuns" in entry ? entry.stillRuns : "";
    if (cancelled.has(name)) yield `ran though cancelled: ${name}`;
    if (ended.delete(name)) yield `ran after its end: ${name}`;
  }
}

function* checkJobs(ledger: Entry[]) {
  const ran = new Set(having(ledger, "ran").map((entry) => entry.ran));
  for (const { job, state, output, wanted } of having(ledger, "job")) {
    if (state !== wanted) yield `job ${state}, not ${wanted}: ${job}`;
    else if (state === "done" && !(ran.has(job) && output.includes(job))) yield `job lost: ${job}`;
  }
}

function* checkFiles(ledger: Entry[]) {
  for (const { filesAfter, found, wanted } of having(ledger, "filesAfter")) {
    for (const path of Object.keys({ ...found, ...wanted })) {
      if (found[path] === wanted[path]) continue;
      yield `${path in wanted ? "file content lost" : "file left behind"}: ${path} after ${filesAfter}`;
    }
  }
}

/** No message, job or answer from before a restore may reach anyone after it. */
function* checkRestore(past: Entry[], present: Entry[]) {
  const nameOf = (entry: Entry): string[] =>
    "ran" in entry
      ? [entry.ran]
      : "sent" in entry
        ? [entry.sent]
        : "question" in entry
          ? [entry.question]
          : [];
  const old = new Set(past.flatMap(nameOf));
  for (const name of present.flatMap(nameOf)) if (old.has(name)) yield `ran after the restore: ${name}`;
}
