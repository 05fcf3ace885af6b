// `/preview` in the composer. It goes to the relay, so it costs no turn and works with every provider.
import { call } from "../../relay/session.ts";
import { readTarget } from "./addresses.ts";
import { closePreview, publish } from "./publishing.ts";

/** `given` is what follows `/preview`. True if the owner should now be shown the open previews. */
export async function runPreviewCommand(conversationId: string, given: string): Promise<boolean> {
  const [, quoted, plain, rest = ""] = /^(?:["“](.+?)["”]|(\S+))\s*(.*)$/s.exec(given.trim()) ?? [];
  const target = quoted ?? plain;
  if (target === undefined || plain === "list") return true;
  if (plain === "close") return close(conversationId, rest.toLowerCase());
  await publish(conversationId, { ...readTarget(target), label: rest || undefined });
  return false;
}

async function close(conversationId: string, start: string): Promise<boolean> {
  const { previews } = await call("GET /api/previews", { query: { conversationId } });
  const [preview, another] = previews.filter(({ label, port, token }) =>
    [label.toLowerCase(), String(port ?? ""), token].some((name) => name.startsWith(start)),
  );
  if (!preview) throw new Error("No such preview is open here. Send /preview to see those that are.");
  if (another) return true;
  await closePreview(preview);
  return false;
}
