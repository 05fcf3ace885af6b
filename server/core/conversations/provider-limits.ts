// Refusing at once what a conversation's provider could not do.
import type { TurnSettings } from "../../../shared/conversations/conversations.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { ConversationRow } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { providerLabel } from "./summary.ts";

export function checkSettings(parts: Parts, row: ConversationRow, wanted: TurnSettings): void {
  if (!parts.providers.limits(row.provider).fixesModel) return;
  if (row.session_id === null && !parts.turns.running(row.id)) return;
  const facts = parts.table.facts(row.id);
  for (const name of ["model", "effort"] as const) {
    const fixed = row[name] ?? facts[name];
    if (wanted[name] === undefined || wanted[name] === fixed) continue;
    const kept = `${providerLabel(parts, row)} keeps the ${name} that a conversation began with`;
    throw new Refusal("conflict", `${kept}. Start a new conversation to use ${wanted[name]}.`);
  }
}

export function checkAttachments({ providers }: Parts, row: ConversationRow, files: Attachment[] = []): void {
  for (const file of files) {
    const reason = providers.limits(row.provider).whyNotAttach?.(file);
    if (reason) throw new Refusal("invalid_input", reason);
  }
}
