// Joins the relay's commands to one agent, and the agent's doings to events.
import type { WorkerCommand, WorkerEvent, WorkerSpec } from "../../shared/worker.ts";
import type { DriverEvent, DriverHost, RelayTools } from "../providers/driver.ts";
import { createAgent } from "./agent.ts";
import { createAsking, type Present } from "./asking.ts";
import { waitOutShutdown } from "./grace.ts";
import { createInterjections } from "./interjections.ts";
import { createKnownCommands } from "./known-commands.ts";
import { createRequests } from "./requests.ts";
import { createTranscript, shorten } from "./transcript.ts";
import { type Ending, isEnding, runTurn, type Turn } from "./turn.ts";

export interface Worker {
  obey(command: WorkerCommand): void;
  end(): Promise<void>;
}

interface Needs {
  spec: WorkerSpec;
  tools?: RelayTools;
  send(event: WorkerEvent): void;
  roomForOutput(): Promise<void>;
}

export function createWorker({ spec, tools, send, roomForOutput }: Needs): Worker {
  const transcript = createTranscript(send);
  const requests = createRequests(send);
  const commands = createKnownCommands();
  const deniedTools = new Set<string>();
  const interjections = createInterjections(isGap);
  const present: Present = { mode: "ask" };
  let lostBecause: string | undefined;
  const asking = createAsking({ cwd: spec.cwd, present, transcript, requests, interjections, deniedTools });
  const host: DriverHost = { ...asking, emit, roomForOutput };
  const agent = createAgent({ spec, tools, host, send, onRestart: transcript.endTasks });

  function isGap(): boolean {
    if (isEnding(present.turn) || requests.anyOpen()) return false;
    return transcript.runningTools().every((id) => deniedTools.has(id));
  }

  function emit(event: DriverEvent): void {
    const { turn } = present;
    switch (event.type) {
      case "text":
      case "task":
        transcript.show(event);
        break;
      case "tool":
        transcript.show(event);
        interjections.nudge();
        break;
      case "notice":
        transcript.breakText();
        send({ ...event, text: shorten(event.text) });
        break;
      case "facts":
        if (event.facts.commands) commands.replace(event.facts.commands.map(({ name }) => name));
        send(event);
        break;
      case "plan":
        if (turn) turn.plan = event.markdown;
        // After the driver's refusal has gone out, so that the agent's history records it.
        setTimeout(cancel, 1, turn);
        break;
      case "limit":
        if (turn) turn.limitResetsAt = event.resetsAt;
        break;
      case "lost":
        void lose(event.reason);
    }
  }

  function cancel(turn: Turn | undefined): void {
    if (!turn || turn !== present.turn) return;
    turn.driver?.cancel().catch((error: unknown) => console.error("Could not cancel the turn:", error));
    requests.closeAll();
  }

  /** A turn that is running reports the loss as its own failure. */
  async function lose(reason: string): Promise<void> {
    if (lostBecause) return;
    lostBecause = reason;
    const wasInTurn = present.turn !== undefined;
    await waitOutShutdown();
    requests.closeAll();
    if (wasInTurn || present.turn) return;
    closeTurn("failed");
    send({ type: "agent_exited" });
  }

  function closeTurn(outcome: Ending["outcome"]): void {
    requests.closeAll();
    interjections.clear();
    transcript.endTurn((id) => outcome === "finished" && !deniedTools.has(id));
    deniedTools.clear();
    if (lostBecause) transcript.endTasks();
  }

  async function begin(prompt: Turn["prompt"]): Promise<void> {
    const turn: Turn = { prompt, refusals: 0, asides: [] };
    present.turn = turn;
    present.mode = prompt.mode;
    transcript.beginTurn();
    let ending = await runTurn(turn, { agent, transcript, interjections, isCommand: commands.has });
    if (lostBecause && ending.outcome !== "stopped") ending = { outcome: "failed", error: lostBecause };
    closeTurn(ending.outcome);
    present.turn = undefined;
    const error = ending.error && shorten(ending.error);
    const spent = lostBecause ? true : undefined;
    send({ type: "turn_ended", turnId: prompt.turnId, ...ending, error, spent });
  }

  function steer(command: Extract<WorkerCommand, { type: "steer" }>): void {
    const { turnId, promptId } = command;
    const settle = (taken: boolean): void => {
      if (taken) transcript.breakText();
      send({ type: "steered", promptId, taken });
    };
    if (present.turn?.prompt.turnId === turnId) interjections.steer(command, settle);
    else settle(false);
  }

  function stop(turnId: string): void {
    const { turn } = present;
    if (turn?.prompt.turnId !== turnId) return;
    turn.stopping = true;
    cancel(turn);
  }

  function obey(command: WorkerCommand): void {
    if (command.type === "prompt") void begin(command);
    if (command.type === "steer") steer(command);
    if (command.type === "answer") requests.answer(command.requestId, command.outcome);
    if (command.type === "stop") stop(command.turnId);
  }

  return { obey, end: agent.end };
}
