/** Capabilities are dropped because, under root, the command would otherwise be able to undo its mounts. */
export const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

const PROBE_LIMIT_MS = 10_000;

const working = new Set<string>();

/** Runs bubblewrap once, since it may be installed and still be blocked. Undefined if it works. */
export function bubblewrapProblem(program: string): string | undefined {
  if (working.has(program)) return undefined;
  const mounts = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"];
  const { success, stderr, exitCode } = Bun.spawnSync(
    [program, ...ISOLATION, ...mounts, program, "--version"],
    {
      cwd: "/",
      env: {},
      timeout: PROBE_LIMIT_MS,
    },
  );
  if (success) {
    working.add(program);
    return undefined;
  }
  const remedy = "Allow it user namespaces, which Docker and AppArmor may block, and restart Beckon.";
  return `bubblewrap cannot start (${stderr.toString().trim() || `exit code ${exitCode}`}). ${remedy}`;
}
