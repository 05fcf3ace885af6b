import { useEffect, useState } from "preact/hooks";
import type { AgentFacts } from "../../../../shared/agents/agent.ts";
import type { Conversation } from "../../../../shared/conversations/conversations.ts";
import { inBackground } from "../../../relay/background.ts";
import { type Relay, useRelay } from "../../../relay/relay.ts";
import type { Word } from "./word.ts";

export interface Suggestion {
  name: string;
  about?: string;
}

const TYPING_PAUSE_MS = 120;
const PREVIEW = { name: "preview", description: "Publish a port or a folder" };

export function useSuggestions(
  word: Word | undefined,
  { id, cwd }: Conversation,
  commands: AgentFacts["commands"] = [],
): Suggestion[] {
  const relay = useRelay();
  const isMention = word?.sigil === "@";
  const typed = word?.typed.toLowerCase() ?? "";
  const hasFolder = cwd.startsWith("/");
  const relays = useLookup(isMention && hasFolder ? "" : undefined, () => findRelays(relay));
  const files = useLookup(isMention && hasFolder ? typed : undefined, (q) => findFiles(relay, id, q));
  if (!word) return [];

  const matches = ({ name }: Suggestion): boolean => name.toLowerCase().includes(typed);
  if (isMention) return [...relays, ...files].filter(matches);
  const misses = ({ name }: Suggestion): number => Number(!name.toLowerCase().startsWith(typed));
  const offered = commands.filter(({ name }) => name !== PREVIEW.name);
  return [...offered, ...(hasFolder ? [PREVIEW] : [])]
    .map((command: (typeof offered)[number]) => ({
      name: command.name,
      about: [command.hint, command.description].filter(Boolean).join(" · "),
    }))
    .filter(matches)
    .sort((a, b) => misses(a) - misses(b));
}

/** Keeps the last answer until the next one comes. Offline there are simply no suggestions. */
function useLookup(query: string | undefined, find: (query: string) => Promise<Suggestion[]>): Suggestion[] {
  const [found, setFound] = useState<Suggestion[]>([]);
  useEffect(() => {
    if (query === undefined) return;
    let isWanted = true;
    const look = async (): Promise<void> => {
      const answer = await find(query);
      if (isWanted) setFound(answer);
    };
    const timer = setTimeout(() => inBackground("find suggestions", look()), TYPING_PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [query]);
  return found;
}

async function findRelays(relay: Relay): Promise<Suggestion[]> {
  const { peers } = await relay.call("GET /api/peers");
  return peers.filter(({ url }) => url).map(({ name }) => ({ name, about: "A paired relay" }));
}

async function findFiles(relay: Relay, id: string, q: string): Promise<Suggestion[]> {
  const { paths } = await relay.call("GET /api/conversations/:id/paths", { params: { id }, query: { q } });
  return paths.map((name) => ({ name }));
}
