// What a mode and a project's policy require of the agent itself, beyond the answers that it gets when it asks.
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import type { CommandPolicy, ProjectPolicy } from "../../../shared/approvals/projects.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { profileOf } from "../providers/catalog.ts";
import { policyObstacle, usesSandbox } from "../providers/sandbox.ts";
import { mustAsk } from "./mode-policy.ts";

export interface Restraints {
  /** The agent must ask before it acts, whatever its own settings allow. */
  mustAsk: boolean;
  /** It needs no restart for that, since it checks with the worker before each call. */
  asksOnDemand: boolean;
  isSandboxed: boolean;
  /** Who decides on commands in this mode. */
  commands: CommandPolicy;
}

export type Restrainer = ReturnType<typeof createRestrainer>;

export function createRestrainer(
  { launch, home }: WorkerSpec,
  state: { cwd: string },
  warn: (text: string) => void,
) {
  const profile = profileOf(launch.provider);
  let startFailure: string | undefined;
  let lastWarning: string | undefined;

  function obstacleTo(policy: ProjectPolicy): string | undefined {
    const site = { profile, env: launch.env, cwd: state.cwd, home: home.root };
    return (usesSandbox(profile, policy.commands) && startFailure) || policyObstacle(site, policy);
  }

  /** The project's choice, or "ask" if that cannot hold, in which case the owner is told once. */
  function commandsUnder(policy: ProjectPolicy): CommandPolicy {
    const obstacle = obstacleTo(policy);
    if (obstacle && obstacle !== lastWarning)
      warn(`The ${policy.commands} is not in use, so commands ask as usual. ${obstacle}`);
    lastWarning = obstacle;
    return obstacle ? "ask" : policy.commands;
  }

  return {
    of(mode: Mode, policy: ProjectPolicy): Restraints {
      // A guarded agent has no tools of its own, and the relay applies deny rules to the declared ones.
      if (launch.guard)
        return { mustAsk: mustAsk(mode), asksOnDemand: false, isSandboxed: false, commands: "ask" };
      const asksOnDemand = profile.asksOnDemand?.(launch.env, state.cwd) === true;
      const chosen = commandsUnder(policy);
      const isSandboxed = usesSandbox(profile, chosen) && !(mustAsk(mode) && profile.sandbox?.neverAsks);
      // On autopilot nobody reviews, since everything passes.
      const onAutopilot = isSandboxed ? "sandbox" : "ask";
      return {
        mustAsk: mustAsk(mode) || (policy.denyRules.length > 0 && !asksOnDemand),
        asksOnDemand,
        isSandboxed,
        commands: mustAsk(mode) ? "ask" : mode === "autopilot" ? onAutopilot : chosen,
      };
    },
    offersSandbox: (policy: ProjectPolicy): boolean =>
      policy.commands === "ask" && !obstacleTo({ ...policy, commands: "sandbox" }),
    /** The agent would not start in its sandbox, so this worker does without. */
    giveUpSandbox(cause: string): void {
      startFailure = cause;
    },
  };
}
