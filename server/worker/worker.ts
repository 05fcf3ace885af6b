// Joins the relay's commands to one agent, and the agent's doings to events.
import type { Mode } from "../../shared/modes.ts";
import type { WorkerCommand, WorkerEvent, WorkerSpec } from "../../shared/worker.ts";
import type { DriverEvent, DriverHost, RelayTools } from "../providers/driver.ts";
import { createAgent } from "./agent.ts";
import { waitOutShutdown } from "./grace.ts";
import { createInterjections } from "./interjections.ts";
import { createKnownCommands } from "./known-commands.ts";
import { judge } from "./permissions.ts";
import { createRequests } from "./requests.ts";
import { createTranscript } from "./transcript.ts";
import { type Ending, runTurn, type Turn } from "./turn.ts";
import { PLAN_REFUSAL } from "./wording.ts";

/** Explaining a refusal prompts the model again, which must not go on for ever. */
const REFUSALS_EXPLAINED = 5;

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
  const interjections = createInterjections(
    () => !isEnding() && !requests.anyOpen() && transcript.runningTools().every((id) => deniedTools.has(id)),
  );
  let turn: Turn | undefined;
  /** Outlasts the turn, for an agent that a background task wakes. */
  let mode: Mode = "ask";
  let lostBecause: string | undefined;

  const isEnding = (): boolean => turn?.stopping === true || turn?.plan !== undefined;

  const host: DriverHost = {
    emit,
    roomForOutput,
    async ask(questions, signal) {
      if (isEnding()) return undefined;
      transcript.breakText();
      const outcome = await requests.open({ kind: "question", questions }, signal);
      interjections.nudge();
      return outcome.kind === "answers" ? outcome.answers : undefined;
    },
    async permit(action, signal) {
      if (isEnding()) return { kind: "cancelled" };
      transcript.breakText();
      const verdict = await judge(action, { cwd: spec.cwd, mode, requests, signal });
      if (verdict.kind === "denied") {
        deniedTools.add(action.id);
        if (verdict.message) explainDenial(verdict.message);
      }
      interjections.nudge();
      return verdict;
    },
  };
  const agent = createAgent({ spec, tools, host, send, onRestart: transcript.endTasks });

  function explainDenial(message: string): void {
    if (turn?.driver?.explainsDenialBy === "verdict") return;
    if (message === PLAN_REFUSAL && (!turn || ++turn.refusals > REFUSALS_EXPLAINED)) return;
    interjections.explain(message);
  }

  function emit(event: DriverEvent): void {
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
        send(event);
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

  function cancel(which: Turn | undefined): void {
    if (which !== turn) return;
    turn?.driver?.cancel().catch((error: unknown) => console.error("Could not cancel the turn:", error));
    requests.closeAll();
  }

  async function lose(reason: string): Promise<void> {
    if (lostBecause) return;
    lostBecause = reason;
    if (turn) return;
    await waitOutShutdown();
    if (turn) return;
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
    turn = { prompt, refusals: 0 };
    mode = prompt.mode;
    transcript.beginTurn();
    let ending = await runTurn(turn, { agent, transcript, interjections, isCommand: commands.has });
    if (lostBecause && ending.outcome !== "stopped") ending = { outcome: "failed", error: lostBecause };
    closeTurn(ending.outcome);
    turn = undefined;
    send({ type: "turn_ended", turnId: prompt.turnId, ...ending, spent: lostBecause ? true : undefined });
  }

  function steer({ turnId, promptId, text }: Extract<WorkerCommand, { type: "steer" }>): void {
    const settle = (taken: boolean): void => {
      if (taken) transcript.breakText();
      send({ type: "steered", promptId, taken });
    };
    if (turn?.prompt.turnId === turnId) interjections.steer(text, settle);
    else settle(false);
  }

  function stop(turnId: string): void {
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
