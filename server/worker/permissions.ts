import type { Mode } from "../../shared/modes.ts";
import type { Action, Verdict } from "../providers/driver.ts";
import { approvalOf } from "./approval.ts";
import { rule } from "./mode-policy.ts";
import { realPaths } from "./real-paths.ts";
import type { Requests } from "./requests.ts";
import { denialMessage, PLAN_REFUSAL } from "./wording.ts";

interface Needs {
  cwd: string;
  mode: Mode;
  requests: Requests;
  signal: AbortSignal;
}

/** Settles an action by the mode, or else by asking the owner. */
export async function judge(action: Action, { cwd, mode, requests, signal }: Needs): Promise<Verdict> {
  const [folder = cwd] = realPaths(cwd, [cwd]);
  const paths = realPaths(cwd, action.paths);
  const ruling = rule({ mode, kind: action.kind, command: action.command, folder, paths });
  if (ruling === "pass") return { kind: "allowed" };
  if (ruling === "refuse") return { kind: "denied", message: PLAN_REFUSAL };

  const outcome = await requests.open(approvalOf(action, paths), signal);
  if (outcome.kind === "allowed") return outcome;
  if (outcome.kind !== "denied") return { kind: "cancelled" };
  return { kind: "denied", message: outcome.reason ? denialMessage(action, outcome.reason) : undefined };
}
