import { existsSync } from "node:fs";
import type { Job, JobKind, JobState } from "../../../shared/features/jobs.ts";
import { colouredOutput, withoutColours } from "../../../shared/text/printed.ts";
import type { JobFolder } from "./job-folder.ts";

export interface JobRow {
  id: string;
  conversation_id: string | null;
  title: string;
  kind: JobKind | null;
  terminal: number;
  cwd: string | null;
  after_id: string | null;
  state: JobState;
  stopping: number;
  exit_code: number | null;
  cause: string | null;
  scratch: string | null;
}

/** From here on the system hands out ports to whoever asks for any, as tests and debuggers do. */
const FIRST_EPHEMERAL_PORT = 32_768;

const OUTPUT_GONE = "[Its output is no longer kept.]";

export function jobOf(row: JobRow, folder: JobFolder): Job {
  const coloured =
    row.state === "running" || existsSync(folder.path) ? colouredOutput(folder.output()) : OUTPUT_GONE;
  const output = withoutColours(coloured);
  const listening = row.state === "running" ? folder.ports() : [];
  const ports = listening.filter((port) => port < FIRST_EPHEMERAL_PORT || output.includes(String(port)));
  return {
    id: row.id,
    title: row.title,
    conversationId: row.conversation_id ?? undefined,
    kind: row.kind ?? undefined,
    terminal: row.terminal === 1 || undefined,
    state: row.state,
    exitCode: row.exit_code ?? undefined,
    cause: row.cause ?? undefined,
    output,
    coloured: coloured === output ? undefined : coloured,
    ports: ports.length > 0 ? ports : undefined,
  };
}
