// Applies the relay's commands to one agent, and turns the agent's output into events for the relay.

import type { ToolCall } from "../../../shared/agents/agent.ts";
import type {
  PromptSettings,
  WorkerCommand,
  WorkerEvent,
  WorkerSpec,
} from "../../../shared/agents/worker.ts";
import type { ProjectPolicy } from "../../../shared/approvals/projects.ts";
import { type Mode, modeAfterChange } from "../../../shared/conversations/modes.ts";
import { messageOf } from "../../../shared/http/errors.ts";
import { clipMiddle } from "../../../shared/text/clip.ts";
import type { DriverEvent, DriverHost, RelayTools } from "../providers/driver.ts";
import { createActivity } from "./activity.ts";
import { createAgent } from "./agent.ts";
import { createAsking } from "./asking.ts";
import { findDistrust, trustObstacle } from "./folder-trust.ts";
import { createHeadStart } from "./head-start.ts";
import { createMidTurnMessages } from "./mid-turn-messages.ts";
import { LEFT_PLAN_MODE } from "./model-messages.ts";
import { folderAfterMove } from "./moving.ts";
import { createRequests } from "./requests.ts";
import { createRestrainer } from "./restraints.ts";
import { waitOutShutdown } from "./shutdown.ts";
import { createSlashCommandList } from "./slash-commands.ts";
import { asItEnded, OUTPUT_CHARACTERS } from "./tool-calls.ts";
import { createTranscript } from "./transcript.ts";
import {
  type Ending,
  endingOf,
  isEnding,
  type Prompt,
  runPrompt,
  runUnprompted,
  type Turn,
  type TurnState,
} from "./turn.ts";

interface WorkerOptions {
  spec: WorkerSpec;
  tools?: RelayTools;
  send(event: WorkerEvent): void;
  roomForOutput(): Promise<void>;
}

/** The status to give a tool call that is still running when the turn ends, by the turn's outcome. */
const LEFT_OPEN = { finished: "done", stopped: "stopped", failed: "unknown" } as const;

export function createWorker({ spec, tools, roomForOutput, ...link }: WorkerOptions) {
  const headStart = createHeadStart(link.send);
  const { send } = headStart;
  const transcript = createTranscript(send);
  const requests = createRequests(send);
  const commands = createSlashCommandList();
  const deniedTools = new Set<string>();
  const midTurn = createMidTurnMessages({ isGap, isRestartDue, isRestartUrgent, warn });
  const state: TurnState = {
    cwd: spec.cwd,
    mode: "ask",
    openHosts: new Set(),
    policy: { commands: "ask", denyRules: [] },
  };
  const restrainer = createRestrainer(spec, state, warn);
  const activity = createActivity(() => requests.anyOpen() || transcript.runningTools().length > 0);
  /** The mode that holds once the running turn has ended. */
  let nextMode: Mode = state.mode;
  /**
   * The relay may send a prompt before it hears that the agent began a turn by itself. That prompt waits here
   * until the turn ends.
   */
  let waitingPrompt: { turn: Turn; prompt: Prompt } | undefined;
  let lossReason: string | undefined;
  let isHeld = false;
  const asking = createAsking({
    spec,
    state,
    transcript,
    requests,
    midTurn,
    deniedTools,
    restrainer,
    isRestartDue,
  });
  const host: DriverHost = { ...asking, emit, roomForOutput };
  const agent = createAgent({
    spec,
    tools,
    host,
    restrainer,
    state,
    send,
    hasBackgroundWork: transcript.hasRunningTask,
    onRestart,
  });
  const turnContext = {
    label: spec.launch.label,
    agent,
    transcript,
    midTurn,
    isSlashCommand: commands.has,
    mode: (): Mode => state.mode,
    warn,
    checkTrust,
  };

  async function checkTrust(): Promise<void> {
    await headStart.ready();
    const obstacle = await trustObstacle(spec, state, requests, midTurn);
    if (!obstacle) return;
    // The relay then ends this worker, with whatever an earlier turn on autopilot has started.
    void lose(obstacle);
    throw new Error(obstacle);
  }

  function warn(text: string): void {
    emit({ type: "notice", level: "warning", text });
  }

  function isRestartDue(): boolean {
    return agent.isRestartDue();
  }

  /** A sub-agent is one long call, in which it could go on acting unasked. */
  function isRestartUrgent(): boolean {
    return agent.isTooFree() && transcript.hasRunningTask("subagent") && !requests.anyOpen();
  }

  function isGap(): boolean {
    if (isEnding(state.turn) || requests.anyOpen()) return false;
    return transcript.runningTools().every((id) => deniedTools.has(id));
  }

  function showCall(id: string, reported: ToolCall): void {
    const { turn } = state;
    const isCancelled = turn?.stopping === true || midTurn.isInterrupting();
    const circumstances = {
      isDenied: deniedTools.has(id),
      isCancelled,
      hasPlanned: turn?.plan !== undefined,
      isPlanMode: state.mode === "plan",
    };
    transcript.show({ type: "tool", id, tool: asItEnded(reported, circumstances) });
  }

  function emit(event: DriverEvent): void {
    const { turn } = state;
    switch (event.type) {
      case "text":
        noteOutput();
        transcript.show(event);
        break;
      case "task":
        transcript.show(event);
        break;
      case "tool":
        if (event.tool.status === "running") noteOutput();
        showCall(event.id, event.tool);
        midTurn.nudge();
        break;
      case "busy":
        activity.begin();
        startUnpromptedTurn();
        break;
      case "idle":
        activity.end(event.error);
        break;
      case "notice":
        transcript.breakText();
        send({ ...event, text: clipMiddle(event.text, OUTPUT_CHARACTERS) });
        break;
      case "facts":
        if (event.facts.commands) commands.replace(event.facts.commands.map(({ name }) => name));
        send(event);
        break;
      case "retrying":
        send(event);
        break;
      case "plan":
        if (turn) turn.plan = event.markdown;
        // Cancel only after the driver has sent its rejection of the plan, so that the agent's history
        // records it.
        setTimeout(cancel, 1, turn);
        break;
      case "limit":
        if (turn) turn.limitResetsAt = event.resetsAt;
        break;
      case "moved":
        if (event.cwd !== state.cwd) followAgent(event.cwd);
        break;
      case "lost":
        void lose(event.reason);
    }
  }

  function followAgent(claimed: string): void {
    const cwd = folderAfterMove(spec.movedFrom ?? spec.cwd, claimed);
    if (!cwd) {
      const cause = `${spec.launch.label} has gone to ${claimed}, which is no linked worktree of this project`;
      warn(
        `${cause}, so the conversation stays in ${state.cwd}. Tell it to come back, or start a conversation there.`,
      );
    }
    if (!cwd || cwd === state.cwd) return;
    state.cwd = cwd;
    send({ type: "moved", cwd });
    agent.reconsider();
    midTurn.nudge();
  }

  function cancel(turn: Turn | undefined): void {
    if (!turn || turn !== state.turn) return;
    activity.ignoreCurrent();
    turn.driver?.cancel().catch((error: unknown) => console.error("Could not cancel the turn:", error));
    requests.closeAll();
  }

  function noteOutput(): void {
    const driver = agent.running();
    if (!driver || driver.reportsActivity || (state.turn && !activity.current())) return;
    activity.noteOutput();
    startUnpromptedTurn();
  }

  function onRestart(isSandboxed?: boolean): void {
    const { label } = spec.launch;
    if (isSandboxed !== undefined)
      emit({
        type: "notice",
        level: "info",
        text: `${label}'s commands ${isSandboxed ? "now" : "no longer"} run in its sandbox.`,
      });
    if (transcript.hasRunningTask())
      warn(`${label} had to start again for that change, which ended its background work.`);
    activity.end();
    transcript.endTasks();
    state.openHosts.clear();
  }

  /** Handles the agent's exit. If a turn is running, `run` reports it as that turn's failure instead. */
  async function lose(reason: string): Promise<void> {
    if (lossReason) return;
    lossReason = reason;
    const wasInTurn = state.turn !== undefined;
    activity.end(reason);
    await waitOutShutdown();
    requests.closeAll();
    if (wasInTurn || state.turn) return;
    closeTurn("failed");
    send({ type: "agent_exited" });
  }

  function closeTurn(outcome: Ending["outcome"]): void {
    requests.closeAll();
    for (const words of midTurn.clear()) requests.reportUntold(words);
    transcript.endTurn((id) => (deniedTools.has(id) ? "denied" : LEFT_OPEN[outcome]));
    deniedTools.clear();
    if (lossReason) transcript.endTasks();
  }

  /** Nobody has been asked, and nothing has been sent, so not even autopilot lets the folder's own programs start. */
  function startAhead(settings: PromptSettings): void {
    const { mode, model, effort, isProjectTrusted, policy = state.policy } = settings;
    Object.assign(state, { mode, model, effort, isProjectTrusted, policy });
    nextMode = mode;
    if (!findDistrust(spec, state)) headStart.begin(() => agent.prepare());
  }

  function begin(prompt: Prompt): void {
    headStart.end();
    const turn: Turn = { id: prompt.turnId, unsent: true, refusals: 0, asides: [] };
    if (prompt.waitsForGo) turn.go = Promise.withResolvers();
    nextMode = prompt.mode;
    isHeld = false;
    state.policy = prompt.policy ?? state.policy;
    if (state.turn) waitingPrompt = { turn, prompt };
    else startPrompt(turn, prompt);
  }

  function startPrompt(turn: Turn, prompt: Prompt): void {
    const { mode, model, effort, isProjectTrusted } = prompt;
    Object.assign(state, { mode, model, effort, isProjectTrusted });
    void run(turn, () => runPrompt(turn, prompt, turnContext));
  }

  /** Starts a turn for work that the agent began without a prompt. */
  function startUnpromptedTurn(): void {
    const work = activity.current();
    const driver = agent.running();
    if (!work || !driver || state.turn || lossReason) return;
    const turn: Turn = { id: crypto.randomUUID(), refusals: 0, asides: [] };
    send({ type: "turn_started", turnId: turn.id, mode: nextMode });
    void run(turn, () => runUnprompted(turn, driver, work, turnContext));
    if (!isHeld) return;
    emit({ type: "notice", level: "info", text: "You pressed Stop, so it waits for your next message." });
    stop(turn.id);
  }

  async function run(turn: Turn, runTurn: () => Promise<Ending>): Promise<void> {
    state.turn = turn;
    transcript.beginTurn();
    let ending = await endingOf(turn, runTurn(), spec.launch.label);
    if (lossReason && ending.outcome !== "stopped") ending = { outcome: "failed", error: lossReason };
    if (ending.outcome === "failed") activity.ignoreCurrent();
    closeTurn(ending.outcome);
    state.turn = undefined;
    state.mode = nextMode;
    const error = ending.error && clipMiddle(ending.error, OUTPUT_CHARACTERS);
    // On the wire, `spent` means that the agent has gone, so this worker takes no more turns.
    const spent = lossReason ? true : undefined;
    send({
      type: "turn_ended",
      turnId: turn.id,
      ...ending,
      error,
      unsent: turn.unsent,
      spent,
      endedAt: Date.now(),
    });

    const next = waitingPrompt;
    waitingPrompt = undefined;
    if (next) startPrompt(next.turn, next.prompt);
    else startUnpromptedTurn();
  }

  function steer(command: Extract<WorkerCommand, { type: "steer" }>): void {
    const { turnId, promptId } = command;
    const settle = (taken: boolean): void => {
      if (taken) transcript.breakText();
      send({ type: "steered", promptId, taken });
    };
    if (state.turn?.id === turnId) midTurn.steer(promptId, command, settle);
    else settle(false);
  }

  function go(turnId: string): void {
    [state.turn, waitingPrompt?.turn].find((turn) => turn?.id === turnId)?.go?.resolve();
  }

  function stop(turnId: string): void {
    const { turn } = state;
    go(turnId);
    if (waitingPrompt?.turn.id === turnId) waitingPrompt.turn.stopping = true;
    else if (turn?.id !== turnId) return;
    if (turn?.driver?.forgetsCancelledPrompt && !turn.unsent && isGap()) {
      warn(
        `${spec.launch.label} forgets a message when its reply is stopped, and what it did for it. Its changes to files stay. Say again whatever it should know.`,
      );
    }
    if (turn) turn.stopping = true;
    cancel(turn);
    if (!turn?.driver?.reportsActivity) activity.end();
  }

  function stopTask(stopId: string): void {
    if (!transcript.beginStopping(stopId)) return;
    agent
      .running()
      ?.stopTask?.(stopId)
      .catch((error: unknown) => {
        warn(`That task could not be stopped: ${messageOf(error)}. Use Stop tasks, which ends them all.`);
      });
  }

  function changeMode({ mode, byOwner }: Extract<WorkerCommand, { type: "mode" }>): void {
    const before = state.mode;
    nextMode = mode;
    state.mode = state.turn ? modeAfterChange(before, mode, byOwner) : mode;
    if (waitingPrompt) waitingPrompt.prompt.mode = modeAfterChange(waitingPrompt.prompt.mode, mode, byOwner);
    if (state.mode === "plan") midTurn.unmention(LEFT_PLAN_MODE);
    else if (before === "plan" && state.turn?.isPlanning) midTurn.mention(LEFT_PLAN_MODE);
    reconsider();
  }

  function changePolicy(policy: ProjectPolicy): void {
    // Every worker hears of a change to any project.
    if (JSON.stringify(policy) === JSON.stringify(state.policy)) return;
    state.policy = policy;
    reconsider();
  }

  function reconsider(): void {
    const wasTooFree = agent.isTooFree();
    agent.reconsider();
    if (state.turn && !wasTooFree && agent.isTooFree() && !isGap() && !isRestartUrgent()) {
      const text = `For that change to hold in full, ${spec.launch.label} is started again once its running call has ended.`;
      emit({ type: "notice", level: "info", text });
    }
    midTurn.nudge();
  }

  function handleCommand(command: WorkerCommand): void {
    if (command.type === "prompt") begin(command);
    if (command.type === "head_start") startAhead(command);
    if (command.type === "go") go(command.turnId);
    if (command.type === "steer") steer(command);
    if (command.type === "withdraw") midTurn.withdraw(command.promptId);
    if (command.type === "mode") changeMode(command);
    if (command.type === "policy") changePolicy(command.policy);
    if (command.type === "hold") isHeld = true;
    if (command.type === "answer") requests.answer(command.requestId, command.outcome);
    if (command.type === "stop") stop(command.turnId);
    if (command.type === "stop_task") stopTask(command.stopId);
  }

  return {
    handleCommand,
    end: agent.end,
  };
}
