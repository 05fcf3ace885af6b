import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import { findProgram } from "../../platform/processes/programs.ts";

/** Capabilities are dropped because, under root, the command would otherwise be able to undo its mounts. */
export const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

const PROBE_LIMIT_MS = 10_000;

/** Runs bubblewrap once, since it may be installed and still be blocked. `wanted` is `sandbox` in config.json. */
export async function probeSandbox(wanted = true): Promise<SandboxStatus> {
  if (!wanted) return declared('The sandbox is off. Remove "sandbox" from config.json to turn it on.');
  if (process.platform !== "linux") return declared("The sandbox is bubblewrap, which runs only on Linux.");
  const program = findProgram("bwrap");
  if (!program) {
    return declared("bubblewrap is not installed. Install it (apt install bubblewrap) and restart Beckon.");
  }

  const mounts = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"];
  const probe = Bun.spawn([program, ...ISOLATION, ...mounts, program, "--version"], {
    cwd: "/",
    env: {},
    stdio: ["ignore", "ignore", "pipe"],
    timeout: PROBE_LIMIT_MS,
  });
  const [stderr, code] = await Promise.all([probe.stderr.text(), probe.exited]);
  if (code === 0) return { works: true, program };
  const remedy = "Allow it user namespaces, which Docker and AppArmor may block, and restart Beckon.";
  return declared(`bubblewrap cannot start (${stderr.trim() || `exit code ${code}`}). ${remedy}`);
}

function declared(reason: string): SandboxStatus {
  return { works: false, reason };
}
