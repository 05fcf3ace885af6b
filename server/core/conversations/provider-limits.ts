// Refusing at once what a conversation's provider could not do.
import type { TurnSettings } from "../../../shared/conversations/commands.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Context } from "./context.ts";
import type { ConversationRow } from "./conversation-table.ts";
import { providerLabel } from "./summary.ts";

export function checkSettings(context: Context, row: ConversationRow, wanted: TurnSettings): void {
  if (!context.providers.limits(row.provider).fixesModel) return;
  if (row.session_id === null && !context.turns.running(row.id)) return;
  const facts = context.table.facts(row.id);
  for (const name of ["model", "effort"] as const) {
    const fixed = row[name] ?? facts[name];
    if (wanted[name] === undefined || wanted[name] === fixed) continue;
    const kept = `${providerLabel(context, row)} keeps the ${name} that a conversation began with`;
    throw new Refusal("conflict", `${kept}. Start a new conversation to use ${wanted[name]}.`);
  }
}

export function checkAttachments(
  { providers }: Context,
  row: ConversationRow,
  files: Attachment[] = [],
): void {
  for (const file of files) {
    const reason = providers.limits(row.provider).whyNotAttach?.(file);
    if (reason) throw new Refusal("invalid_input", reason);
  }
}
