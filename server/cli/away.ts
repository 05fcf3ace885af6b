import { parseArgs } from "node:util";
import { Refusal } from "../../shared/http/errors.ts";
import { openMailbox } from "../features/handover/hooks/mailbox.ts";
import { openHome } from "../platform/config/home.ts";

/** It sets the switch where the hooks read it, so `off` frees a terminal even if the relay hangs. */
export async function run(args: string[]): Promise<void> {
  const wanted = parseArgs({ args, allowPositionals: true }).positionals.join(" ");
  if (!["on", "off", ""].includes(wanted))
    throw new Refusal("invalid_input", "Say `beckon away on` or `beckon away off`.");
  const mailbox = openMailbox(openHome().root);
  if (wanted) mailbox.setAway(wanted === "on");
  console.log(
    mailbox.isAway()
      ? "Away is on. Codex and Copilot ask on your phone, and show no prompt in the terminal."
      : "Away is off. Codex and Copilot ask in the terminal.",
  );
}
