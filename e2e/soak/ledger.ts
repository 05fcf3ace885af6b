// What the soak's agents and devices saw, set against what the relay says. It shares no code with the relay.

export type AgentEntry =
  { pid: number } | { ran: string } | { got: string; question: string } | { said: string; reply: string };

export interface Ledger {
  agents: AgentEntry[];
  /** Answers and prompts that the relay acknowledged. Prompts are `prompt-<conversation>-<number>`. */
  answers: { question: string; answer: string }[];
  prompts: string[];
}

/** How the relay and the machine stand at the end. */
export interface FinalState {
  history: { question: string; status: string; answer?: string; delivery?: string }[];
  openCards: string[];
  /** Each conversation's replies, joined. */
  replies: string[];
  /** Every turn: the prompt that began it, how it ended, and its last words. */
  turns: { prompt: string; outcome: string | null; closing: string | null }[];
  livingProcesses: number[];
  databaseFaults: string[];
}

export function violations(ledger: Ledger, finalState: FinalState): string[] {
  return [
    ...checkAnswers(ledger, finalState),
    ...checkPrompts(ledger, finalState),
    ...checkTranscripts(ledger, finalState),
    ...finalState.openCards.map((question) => `left open: ${question}`),
    ...finalState.livingProcesses.map((pid) => `left running: process ${pid}`),
    ...finalState.databaseFaults.map((fault) => `database: ${fault}`),
  ];
}

function* checkAnswers({ agents, answers }: Ledger, { history }: FinalState) {
  const received = Map.groupBy(
    agents.filter((entry) => "got" in entry),
    ({ question }) => question,
  );
  const acknowledged = Map.groupBy(answers, ({ question }) => question);
  const cards = Map.groupBy(history, ({ question }) => question);

  for (const [question, all] of cards) if (all.length > 1) yield `asked twice: ${question}`;
  for (const [question, [first, ...others]] of acknowledged) {
    const card = cards.get(question)?.[0];
    if (others.length > 0) yield `two answers won: ${question}`;
    if (card?.answer !== first?.answer) yield `answer not kept: ${question}`;
    if (card?.delivery === "pending") yield `answer left pending: ${question}`;
    if (!received.has(question) && card?.delivery !== "undeliverable") yield `answer lost: ${question}`;
  }
  for (const [question, [first, ...others]] of received) {
    const isExpiry = first?.got === "Deny" && cards.get(question)?.[0]?.status === "expired";
    if (others.length > 0) yield `answer doubled: ${question}`;
    if (!isExpiry && first?.got !== acknowledged.get(question)?.[0]?.answer)
      yield `answer invented: ${question}`;
  }
}

function* checkPrompts({ agents, prompts }: Ledger, { turns }: FinalState) {
  const ran = agents.flatMap((entry) => ("ran" in entry ? entry.ran : []));
  const last = new Map<string, number>();
  for (const prompt of ran) {
    const [, conversation = "", number] = prompt.split("-");
    if (Number(number) <= (last.get(conversation) ?? -1)) yield `ran twice or out of order: ${prompt}`;
    last.set(conversation, Number(number));
  }
  const outcomes = new Map(turns.map(({ prompt, outcome }) => [prompt, outcome]));
  for (const prompt of new Set(prompts).difference(new Set(ran))) {
    if (!["failed", "interrupted"].includes(outcomes.get(prompt) ?? "")) yield `prompt lost: ${prompt}`;
  }
}

/** A turn that finished shows all that was said. One that was cut short shows the start of it. */
function* checkTranscripts({ agents }: Ledger, { replies, turns }: FinalState) {
  const said = Map.groupBy(
    agents.filter((entry) => "said" in entry),
    ({ reply }) => reply,
  );
  const chunks = replies.flatMap((text) => text.match(/[^;]*;|[^;]+$/g) ?? []);
  for (const [reply, shown] of Map.groupBy(chunks, (chunk) => chunk.split(":")[0] ?? "")) {
    if (shown.some((chunk, index) => chunk !== said.get(reply)?.[index]?.said))
      yield `transcript differs: ${reply}`;
  }
  for (const { prompt, outcome, closing } of turns) {
    if (outcome === null) yield `turn left running: ${prompt}`;
    if (outcome === "finished" && !closing?.endsWith("$ 🐑;")) yield `transcript cut short: ${prompt}`;
  }
}
