export type JobState = "running" | "done" | "failed" | "stopped";

/** What the owner runs by hand: a `command` that they typed, or a conversation's `shell`. Beckon's own jobs have no kind. */
export type JobKind = "command" | "shell";

/** A command that the relay runs for the owner. */
export interface Job {
  id: string;
  /** For the kind `command`, the whole command. */
  title: string;
  conversationId?: string;
  kind?: JobKind;
  /** It runs on a terminal, where the owner can type. */
  terminal?: boolean;
  state: JobState;
  exitCode?: number;
  /** Why it failed, if it has no exit code. */
  cause?: string;
  /** The end of what it has printed, as plain text. */
  output: string;
  /** The same with its ANSI colours, if it has any. */
  coloured?: string;
  /** The TCP ports on which it listens now. Only a job with a kind is watched for them. */
  ports?: number[];
}

export type RunningJob = Pick<Job, "id" | "title" | "kind">;

/** A command that the project defines. */
export interface Script {
  command: string;
  about?: string;
}

export interface TerminalSize {
  cols: number;
  rows: number;
}

/** `at` is the terminal's own clock. */
export type FromTerminal = { at: number } & (
  | ({ type: "screen"; data: string } & TerminalSize)
  | { type: "output"; data: string }
  /** Sent twice a second, so that a device always has a recent `at`. */
  | { type: "tick" }
  | { type: "pong" }
  /** Input came too late. It was dropped, as is all later input on this connection. */
  | { type: "late" }
);

export type ToTerminal =
  /** `at` is that of the last frame that the device had when this was typed. */
  | { type: "input"; data: string; at: number }
  | ({ type: "resize" } & TerminalSize)
  /** The device has drawn so many more characters of `data`. */
  | { type: "drawn"; characters: number }
  | { type: "ping" };

/** Input with an older `at` is dropped. A link that was dead for a while may still deliver what was typed meanwhile. */
export const INPUT_LIFETIME_MS = 3000;
export const MOST_TERMINAL_SIZE: TerminalSize = { cols: 500, rows: 200 };
export const SCROLLBACK_LINES = 1000;
