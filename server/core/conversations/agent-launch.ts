// What an agent is started with, whether for a prompt or ahead of one.

import type { Inheritance, Launch, PromptSettings } from "../../../shared/agents/worker.ts";
import type { Context } from "./context.ts";
import type { ConversationRow } from "./conversation-table.ts";

type Chosen = Pick<ConversationRow, "cwd" | "mode" | "model" | "effort">;

/** A conversation that has yet to be made has only what the owner chose for it. */
export type AgentChoices = Chosen & Pick<ConversationRow, "id" | "provider"> & Partial<ConversationRow>;

/** Throws a Refusal if the agent is absent or lacks its key. */
export function launchOf(context: Context, row: AgentChoices): Launch {
  let launch = context.providers.launch(row.provider);
  if (row.loop) launch = context.hooks.guard.confine(launch, row.loop);
  if (row.timers_off) launch = { ...launch, timersOff: true };
  if (!context.config().relayTools && !row.guarded) launch = { ...launch, toolless: true };
  return launch;
}

export function settingsOf(context: Context, { cwd, mode, model, effort }: Chosen): PromptSettings {
  return {
    mode,
    model: model ?? undefined,
    effort: effort ?? undefined,
    isProjectTrusted: context.trustedProjects.covers(cwd),
    policy: context.projects.policyOf(cwd),
  };
}

/** Without an `inheritance`, the agent resumes the conversation's own history, if it has one. */
export function startWorker(
  { controlSocket, credentials, supervisor }: Context,
  row: AgentChoices,
  launch: Launch,
  inheritance?: Inheritance,
): void {
  const tools = launch.toolless ? undefined : { controlSocket, token: credentials.issueForWorker(row.id) };
  const history = inheritance
    ? { inheritance }
    : { sessionId: row.session_id ?? undefined, movedFrom: row.moved_from ?? undefined };
  supervisor.start(row.id, { cwd: row.cwd, launch, tools, ...history });
}
