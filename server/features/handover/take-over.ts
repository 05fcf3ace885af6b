// Ends the terminal programs that have a conversation, between turns only. It is back once they have exited.
import { resolve } from "node:path";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { retireProcessTree, untilExited } from "../../platform/processes/process-tree.ts";
import { hooksOf } from "./hooks/agents.ts";
import type { Note } from "./hooks/letters.ts";
import { TERMINAL_GRACE_MS } from "./loans.ts";
import { isInTurn, STATE_AFTER } from "./terminal-state.ts";

export interface TakeOverOptions {
  providers: Pick<Providers, "launch">;
  conversations: Conversations;
}

/** `notes` are those of every living program, latest first. Call it right after a look, so that the state is true. */
export async function takeOver(options: TakeOverOptions, id: string, notes: Note[]): Promise<void> {
  const [record] = options.conversations.read.records({ id });
  const own = notes.filter(({ sessionId }) => sessionId === record?.sessionId);
  const obstacle = obstacleTo(options, id, own, notes);
  if (obstacle) throw new Refusal("conflict", obstacle);
  const programs = own.map(({ program }) => program);
  await Promise.all(programs.map((program) => retireProcessTree(program, TERMINAL_GRACE_MS)));
  await untilExited(programs, TERMINAL_GRACE_MS);
}

function obstacleTo(
  { conversations, providers }: TakeOverOptions,
  id: string,
  own: Note[],
  all: Note[],
): string | undefined {
  const { provider, providerLabel, state } = conversations.get(id);
  const [latest, ...others] = own;
  if (!latest) return "Its terminal is closing. It comes back by itself in a moment.";
  if (own.some(({ isShared }) => isShared))
    return `${providerLabel} runs this in a server that its other terminals share. Quit it in the terminal.`;
  if (isInTurn(state) || others.some(({ moment }) => isInTurn(STATE_AFTER[moment])))
    return "It is in the middle of a turn in the terminal. Take it over once that has ended.";
  if (
    all.some((other) => !own.includes(other) && own.some(({ program }) => program.pid === other.program.pid))
  )
    return "The same program has another session open, which would end too. Close that one in the terminal.";
  // This throws if the agent cannot run here.
  const { env } = providers.launch(provider);
  if (resolve(hooksOf[latest.agent].folder(env)) === resolve(latest.folder)) return undefined;
  const remedy = `Name that folder in "providers.${provider}.env" in config.json.`;
  return `That terminal keeps its histories in ${latest.folder}, where Beckon's ${providerLabel} does not look. ${remedy}`;
}
