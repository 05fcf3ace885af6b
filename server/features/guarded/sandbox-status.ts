import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import { bubblewrapProblem } from "../../platform/processes/bubblewrap.ts";
import { findProgram } from "../../platform/processes/programs.ts";

/** `wanted` is `sandbox` in config.json. */
export function probeSandbox(wanted = true): SandboxStatus {
  if (!wanted) return declared('The sandbox is off. Remove "sandbox" from config.json to turn it on.');
  if (process.platform !== "linux") return declared("The sandbox is bubblewrap, which runs only on Linux.");
  const program = findProgram("bwrap");
  if (!program) {
    return declared("bubblewrap is not installed. Install it (apt install bubblewrap) and restart Beckon.");
  }
  const problem = bubblewrapProblem(program);
  return problem ? declared(problem) : { works: true, program };
}

function declared(reason: string): SandboxStatus {
  return { works: false, reason };
}
