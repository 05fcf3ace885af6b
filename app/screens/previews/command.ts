// `/preview` in the composer. It goes to the relay, so it costs no turn and works with every provider.
import type { Relay } from "../../relay/relay.ts";
import { readTarget } from "./addresses.ts";
import { closePreview, publish } from "./publishing.ts";

/** `given` is what follows `/preview`. True if the owner should now be shown the open previews. */
export async function runPreviewCommand(
  relay: Relay,
  conversationId: string,
  given: string,
): Promise<boolean> {
  const [, quoted, plain, rest = ""] = /^(?:["“](.+?)["”]|(\S+))\s*(.*)$/s.exec(given.trim()) ?? [];
  const target = quoted ?? plain;
  if (target === undefined || plain === "list") return true;
  if (plain === "close") return close(relay, conversationId, rest.toLowerCase());
  await publish(relay, conversationId, { ...readTarget(target), label: rest || undefined });
  return false;
}

async function close(relay: Relay, conversationId: string, start: string): Promise<boolean> {
  const { previews } = await relay.call("GET /api/previews", { query: { conversationId } });
  const [preview, another] = previews.filter(({ label, port, token }) =>
    [label.toLowerCase(), String(port ?? ""), token].some((name) => name.startsWith(start)),
  );
  if (!preview) throw new Error("No such preview is open here. Send /preview to see those that are.");
  if (another) return true;
  await closePreview(relay, preview);
  return false;
}
