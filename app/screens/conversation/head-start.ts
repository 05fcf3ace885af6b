import { useEffect, useRef } from "preact/hooks";
import type { PlannedConversation, TurnSettings } from "../../../shared/conversations/commands.ts";
import { useRelay } from "../../relay/relay.ts";

/** Well within the time for which the relay keeps an unused agent. */
const REPEAT_MS = 30_000;

/**
 * Has the relay start the conversation's agent while `text` is being typed. It asks again when the `choices` change, and
 * now and then while the typing goes on.
 */
export function useHeadStart(
  id: string,
  text: string,
  choices: TurnSettings & { planned?: PlannedConversation },
): void {
  const relay = useRelay();
  const key =
    text.trim() !== "" && relay.connection.value === "live" ? JSON.stringify([id, choices]) : undefined;
  const asked = useRef({ key: "", at: 0 });

  useEffect(() => {
    // After a lost connection the relay may be a new one, which has ended what the last one started.
    if (!key) asked.current.key = "";
    if (!key || (key === asked.current.key && Date.now() - asked.current.at < REPEAT_MS)) return;
    asked.current = { key, at: Date.now() };
    relay
      .call("POST /api/conversations/:id/head-start", { params: { id }, body: { planned: choices.planned } })
      .catch((error: unknown) => console.warn("Beckon could not start the agent ahead.", error));
  }, [key, text]);
}
