import { useEffect } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { inBackground } from "../../relay/background.ts";
import { useRelay } from "../../relay/relay.ts";

/** For the open conversation. A tab in the background reads nothing. */
export function useMarkRead({ id, unread }: Conversation): void {
  const relay = useRelay();
  const isLive = relay.connection.value === "live";
  useEffect(() => {
    if (!unread || !isLive) return;
    function markRead(): void {
      if (document.visibilityState !== "visible") return;
      const marking = relay.call("PATCH /api/conversations/:id", { params: { id }, body: { unread: false } });
      inBackground("mark a conversation as read", marking);
    }
    markRead();
    document.addEventListener("visibilitychange", markRead);
    return () => document.removeEventListener("visibilitychange", markRead);
  }, [id, unread, isLive]);
}
