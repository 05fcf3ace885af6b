// Whether an agent's own sandbox, or its own reviewer, can decide on commands in a folder.
import type { CommandPolicy, ProjectPolicy } from "../../../shared/approvals/projects.ts";
import { isInside } from "../../platform/files/confine.ts";
import { bubblewrapProblem } from "../../platform/processes/bubblewrap.ts";
import type { Environment, Profile } from "./profile.ts";

export interface SandboxSite {
  profile: Profile;
  env: Environment;
  cwd: string;
  /** Beckon's home folder. */
  home: string;
}

/** Each program that a sandbox may need on Linux, with its package. */
const PACKAGES = { bwrap: "bubblewrap", socat: "socat" };

export function usesSandbox({ sandbox }: Profile, commands: CommandPolicy): boolean {
  return commands === "sandbox" || (commands === "reviewer" && sandbox?.holdsReviewer === true);
}

/** Why this agent must ask about commands after all, and what to do. Undefined if the policy can hold. */
export function policyObstacle(
  site: SandboxSite,
  { commands, denyRules }: ProjectPolicy,
): string | undefined {
  const { profile, env, cwd, home } = site;
  const { label, sandbox } = profile;
  if (commands === "ask") return undefined;
  if (!sandbox) return `${label} has no ${commands} that Beckon can use. Claude and Codex have one.`;
  if (denyRules.length > 0 && !profile.asksOnDemand?.(env, cwd)) {
    const cause = `${label} cannot be made to ask only about what this project's deny rules name`;
    return `${cause}. Remove those rules to use its ${commands}.`;
  }
  if (!usesSandbox(profile, commands)) return undefined;
  if (isInside(home, cwd))
    return "The sandbox hides Beckon's home, which holds this folder. Work in another.";
  return process.platform === "linux" ? missingOnLinux(sandbox.needs, env) : undefined;
}

function missingOnLinux(needs: (keyof typeof PACKAGES)[], { PATH }: Environment): string | undefined {
  const missing = needs
    .filter((program) => !Bun.which(program, { PATH }))
    .map((program) => PACKAGES[program]);
  if (missing.length === 0) return bubblewrapProblem(Bun.which("bwrap", { PATH }) ?? "bwrap");
  return `The sandbox needs ${missing.join(" and ")}. Install that on the relay's machine (apt install ${missing.join(" ")}).`;
}
