// The soak's devices. They answer every card that they hear of, and send each command until it is answered.
import type { Card } from "../../shared/cards/cards.ts";
import type { ServerFrame } from "../../shared/sync/live.ts";
import type { PushEndpoint } from "../rigs/push-service.ts";
import type { Machine } from "./machine.ts";
import type { Random } from "./random.ts";

const TIMEOUT_MS = 1000;

export interface Line {
  url: string;
  token: string;
  signal: AbortSignal;
}

export interface Device {
  /** The ids of the cards that it has heard of. */
  seen: Set<string>;
  isSettled(): boolean;
}

/** Sends a request until it gets an answer that is no fault of a relay's or a connection's. */
export async function insist({ url, token, signal }: Line, method: string, path: string, body?: object) {
  const request = {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
    keepalive: false,
  };
  while (!signal.aborted) {
    const answer = await fetch(url + path, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then(async (response) => ({ status: response.status, body: await response.json() }))
      .catch(() => undefined);
    if (answer && answer.status < 500) return answer;
    await Bun.sleep(50);
  }
  return { status: 0, body: "The soak ended first." };
}

/** Answers with a choice if there is one, and else in words. */
async function answerCard(
  { line, note }: Machine,
  name: string,
  { id, question, choice }: { id: string; question: string; choice?: string },
): Promise<void> {
  const text = `${name} answers ${question}`;
  const body = { id: crypto.randomUUID(), ...(choice ? { choices: [choice] } : { text }) };
  const { status } = await insist(line, "POST", `/api/cards/${id}/answer`, body);
  if (status === 200) note({ answered: choice ?? text, question });
}

/** A device that learns of cards only from its socket. */
export function startDevice(name: string, machine: Machine, random: Random): Device {
  const { line } = machine;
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
    if (open.has(card.id))
      await answerCard(machine, name, { id: card.id, question: card.detail ?? card.question, choice });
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

/** A device that knows only what its notifications say, as a service worker does. So a lost push leaves a card open. */
export function answerNotifications(phone: PushEndpoint, machineId: string, machine: Machine): Device {
  const seen = new Set<string>();
  let underWay = 0;

  async function press(id: string, question: string, choice: string | undefined): Promise<void> {
    seen.add(id);
    underWay += 1;
    await answerCard(machine, "A notification", { id, question, choice });
    underWay -= 1;
  }

  async function watch(): Promise<void> {
    for (let read = 0; !machine.line.signal.aborted; await Bun.sleep(10)) {
      for (; read < phone.received.length; read += 1) {
        const { card, body } = phone.received[read].message;
        if (card?.machineId === machineId && !seen.has(card.id)) void press(card.id, body, card.buttons[0]);
      }
    }
  }

  void watch();
  return { seen, isSettled: () => underWay === 0 };
}
