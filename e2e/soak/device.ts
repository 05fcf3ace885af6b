// A device of the soak. It learns of cards only from its socket, and sends each command until it is answered.
import type { Card } from "../../shared/cards/cards.ts";
import type { ServerFrame } from "../../shared/sync/live.ts";
import type { Ledger } from "./ledger.ts";
import type { Random } from "./random.ts";

const TIMEOUT_MS = 1000;

export interface Line {
  url: string;
  token: string;
  signal: AbortSignal;
}

/** Gives the status of the first answer that is no fault of the relay's. */
export async function insist(
  { url, token, signal }: Line,
  path: string,
  body: object,
): Promise<number | undefined> {
  const request = {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    keepalive: false,
  };
  while (!signal.aborted) {
    const status = await fetch(url + path, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
      (response) => response.status,
      () => 503,
    );
    if (status < 500) return status;
    await Bun.sleep(50);
  }
  return undefined;
}

export function startDevice(name: string, line: Line, random: Random, ledger: Ledger) {
  const seen = new Set<string>();
  const open = new Set<string>();
  let underWay = 0;
  let place = { log: "", cursor: 0 };

  async function answer(card: Card): Promise<void> {
    open.add(card.id);
    if (seen.has(card.id)) return;
    seen.add(card.id);
    underWay += 1;
    await Bun.sleep(random.below(30));
    const choice = random.pick(card.choices.filter(({ effect }) => !effect?.startsWith("allow_")))?.label;
    const text = `${name} answers ${card.question}`;
    const body = { id: crypto.randomUUID(), ...(choice ? { choices: [choice] } : { text }) };
    const status = open.has(card.id) && (await insist(line, `/api/cards/${card.id}/answer`, body));
    if (status === 200)
      ledger.answers.push({ question: card.detail ?? card.question, answer: choice ?? text });
    underWay -= 1;
  }

  function take(frame: ServerFrame): void {
    if (frame.type === "snapshot") {
      place = frame;
      open.clear();
      for (const card of frame.cards) void answer(card);
    }
    if (frame.type !== "events") return;
    place.cursor = frame.cursor;
    for (const event of frame.events) {
      if (event.type === "card_opened") void answer(event.card);
      if (event.type === "card_settled") open.delete(event.card.id);
    }
  }

  async function listen(): Promise<void> {
    while (!line.signal.aborted) {
      const address = `${line.url.replace("http", "ws")}/api/live?log=${place.log}&cursor=${place.cursor}`;
      const socket = new WebSocket(address, { headers: { authorization: `Bearer ${line.token}` } });
      let heardAt = performance.now();
      socket.onmessage = ({ data }) => {
        heardAt = performance.now();
        take(JSON.parse(data));
      };
      while (
        socket.readyState <= WebSocket.OPEN &&
        performance.now() - heardAt < TIMEOUT_MS &&
        !line.signal.aborted
      ) {
        if (socket.readyState === WebSocket.OPEN) socket.send('{"type":"ping"}');
        await Bun.sleep(100);
      }
      socket.onmessage = null;
      socket.terminate();
    }
  }

  void listen();
  return { seen, isSettled: () => open.size === 0 && underWay === 0 };
}
