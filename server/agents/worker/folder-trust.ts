// A folder's own hooks, servers and allow rules come with the agent, so the folder is judged before each prompt and each restart.

import { relative } from "node:path";
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import type { Approval } from "../../../shared/approvals/approval.ts";
import { type ApprovalRequest, approvalFor } from "../../../shared/approvals/approval.ts";
import { isInside } from "../../platform/files/confine.ts";
import { projectOf, workingTreeOf } from "../../platform/git/project.ts";
import { profileOf } from "../providers/catalog.ts";
import { findSettings, realOrGiven, type SettingsFile, withAncestors } from "../providers/folder-settings.ts";
import { anyAgentsTrust } from "../providers/folder-trust.ts";
import { inHome } from "../providers/profile.ts";
import type { MidTurnMessages } from "./mid-turn-messages.ts";
import { trustMessage } from "./model-messages.ts";
import type { Requests } from "./requests.ts";
import { wordsIn } from "./requests.ts";
import type { TurnState } from "./turn.ts";

/** What stands between an agent and its folder. */
type Distrust = { refusal: string } | { project: string; card(): Approval };

/** Undefined if the folder is trusted, or has nothing that needs trust. */
export function findDistrust({ launch }: WorkerSpec, state: TurnState): Distrust | undefined {
  const trust = profileOf(launch.provider).folderTrust;
  if (!trust || launch.guard) return undefined;
  const { cwd } = state;
  const project = projectOf(cwd);
  // Agents look upward for settings. Those in the home folder are the owner's own.
  const home = realOrGiven(inHome(launch.env));
  const folders = [...new Set([...withAncestors(cwd), project])].filter((folder) => folder !== home);
  const found = findSettings(folders, trust.sources);
  if (found.length === 0) return undefined;

  const tree = workingTreeOf(cwd);
  const own = trust.own?.(
    launch.env,
    folders.filter((folder) => !tree || folder === project || isInside(tree, folder)),
  );
  if (own === "distrusted" && !trust.hasSafeMode) {
    const cause = `you have told it not to trust ${cwd}, and here it cannot run without that folder's settings`;
    const remedy = `Trust the folder in ${launch.label} itself, or choose another agent.`;
    return { refusal: `${launch.label} was not started: ${cause}. ${remedy}` };
  }
  const needsTrust = found.flatMap(linesOf).length > 0;
  if (own || !needsTrust || state.isProjectTrusted) return undefined;
  const card = (): Approval =>
    trustCard(cwd, project, [...found, ...findSettings(folders, anyAgentsTrust.sources)]);
  return { project, card };
}

/** Why the agent may not run in its folder, or undefined if it may. It puts a card to the owner if need be. */
export async function trustObstacle(
  spec: WorkerSpec,
  state: TurnState,
  requests: Requests,
  midTurn: MidTurnMessages,
): Promise<string | undefined> {
  const distrust = findDistrust(spec, state);
  if (!distrust || "refusal" in distrust) return distrust?.refusal;
  if (isOnAutopilot(state)) return undefined;
  const outcome = await requests.open(distrust.card(), new AbortController().signal);
  if (outcome.kind === "allowed") {
    // Choosing autopilot settles the card too, and trusts nothing.
    state.isProjectTrusted = !isOnAutopilot(state);
    if (outcome.note) midTurn.explain(trustMessage(outcome.note), outcome.note);
    return undefined;
  }
  // No agent will read the reason, so the owner gets it back.
  const words = wordsIn(outcome);
  if (words) requests.reportUntold(words);
  const reason = words ? ` It was not told what you wrote: ${words}` : "";
  const remedy =
    "Send your message again to be asked again, or start a guarded conversation, which uses none of them.";
  return `${spec.launch.label} was not started, because ${distrust.project} is not trusted and has programs or allow rules of its own. ${remedy}${reason}`;
}

function isOnAutopilot({ mode }: TurnState): boolean {
  return mode === "autopilot";
}

function linesOf({ programs, rules = [] }: SettingsFile): string[] {
  return [...programs, ...rules];
}

/** Trust holds for every agent, so the card names what the folder has for each. */
function trustCard(cwd: string, project: string, files: SettingsFile[]): Approval {
  const named = files.filter((file) => linesOf(file).length > 0);
  const sections = [...Map.groupBy(named, ({ path }) => path)].map(([path, same]) => {
    const lines = new Set(same.flatMap(linesOf));
    return [isInside(cwd, path) ? relative(cwd, path) : path, ...lines].join("\n  ");
  });
  const request: ApprovalRequest = {
    action: { source: "agent", name: "trust", paths: [project] },
    question: "Trust this project's own programs and allow rules?",
    detail: sections.join("\n"),
    detailFormat: "text",
  };
  const why = `What they start or allow runs as you, without asking. Allow trusts ${project} for every agent, until you remove it in Settings.`;
  return { ...approvalFor(request, [{ why }]), trusts: project, settledIn: { autopilot: "allow" } };
}
