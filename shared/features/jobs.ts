export type JobState = "running" | "done" | "failed" | "stopped";

/** A command that the relay runs for the owner. */
export interface Job {
  id: string;
  title: string;
  state: JobState;
  exitCode?: number;
  /** Why it failed, if it has no exit code. */
  cause?: string;
  /** The end of what it has printed, as plain text. */
  output: string;
}
