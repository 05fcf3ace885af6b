/** Runs a script on this Bun. Without these flags Bun would obey the current folder's `.env` and `bunfig.toml`. */
export function bunCommand(...args: string[]): string[] {
  return [process.execPath, "--no-env-file", "--config=/dev/null", ...args];
}
