// What the stand-ins for systemd and launchd share: one job, with only the environment that it names.
import { fail, isAlive, stateIn } from "./state.ts";

const state = stateIn();

export function jobRuns(): boolean {
  const pid = state.read("job", 0);
  return pid !== 0 && isAlive(pid);
}

export function startJob(command: string[], env: Record<string, string>): void {
  const { HOME, DBUS_SYSTEM_BUS_ADDRESS, BUN_RUNTIME_TRANSPILER_CACHE_PATH } = process.env;
  const journal = Bun.file(`${HOME}/stand-ins/journal`);
  const child = Bun.spawn(command, {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin", HOME, DBUS_SYSTEM_BUS_ADDRESS, BUN_RUNTIME_TRANSPILER_CACHE_PATH, ...env },
    detached: true,
    stdio: ["ignore", journal, journal],
  });
  child.unref();
  state.write("job", child.pid);
}

/** Both systems end all that a job has started, unless it says otherwise. This one only complains. */
export async function stopJob(sparesChildren: boolean): Promise<void> {
  if (!sparesChildren) fail("Stopping this job would end its workers.");
  if (jobRuns()) process.kill(state.read("job", 0), "SIGTERM");
  while (jobRuns()) await Bun.sleep(10);
}
