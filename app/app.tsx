import type { ComponentType, VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { messageOf } from "../shared/http/errors.ts";
import { useRelay } from "./relay/relay.ts";
import { relayOf, relays } from "./relay/relays.ts";
import { Home, Sidebar } from "./screens/home/home.tsx";
import { SignIn } from "./screens/signin/signin.tsx";
import { Empty, Waiting } from "./ui/feedback.tsx";
import { wide } from "./ui/layout.ts";
import { lazy } from "./ui/lazy.tsx";
import { useLocation } from "./ui/location.ts";
import { On } from "./ui/on-machine.tsx";
import { reloadIfOutdated } from "./updates.ts";

const Conversation = lazy(
  async () => (await import("./screens/conversation/conversation.tsx")).ConversationScreen,
);
const Terminal = lazy(async () => (await import("./screens/terminal/terminal.tsx")).TerminalScreen);
const NewConversation = lazy(async () => (await import("./screens/new/new.tsx")).NewConversation);
const Share = lazy(async () => (await import("./screens/new/share.tsx")).ShareScreen);
const Compare = lazy(async () => (await import("./screens/compare/compare.tsx")).Compare);
const Archived = lazy(async () => (await import("./screens/home/archived.tsx")).Archived);
const Search = lazy(async () => (await import("./screens/search/search.tsx")).Search);
const Histories = lazy(async () => (await import("./screens/handover/histories.tsx")).Histories);
const Inbox = lazy(async () => (await import("./screens/inbox/inbox.tsx")).Inbox);
const PairingLinkPage = lazy(
  async () => (await import("./screens/peers/pairing-link-page.tsx")).PairingLinkPage,
);
const Settings = lazy(async () => (await import("./screens/settings/settings.tsx")).Settings);
const Project = lazy(async () => (await import("./screens/projects/project.tsx")).ProjectScreen);
const Schedule = lazy(async () => (await import("./screens/schedules/schedule-editor.tsx")).ScheduleScreen);
const Keyboard = lazy(
  async () => (await import("./screens/keyboard/keyboard.tsx")).Keyboard,
  () => null,
);
const NotFound = lazy(async () => (await import("./ui/screen.tsx")).NotFound);
const NoMachine = lazy(async () => (await import("./screens/peers/machines.tsx")).NoMachine);

/** The first whose pattern matches the whole path is shown. Its named groups become the screen's props. */
const ROUTES: [pattern: string, screen: ComponentType<{ id: string; section?: string }>][] = [
  ["/", Home],
  ["/c/(?<id>[^/]+)/terminal", Terminal],
  ["/c/(?<id>[^/]+)(/(?<view>[^/]+))?", Conversation],
  ["/new", NewConversation],
  ["/share", Share],
  ["/compare", Compare],
  ["/archived", Archived],
  ["/search", Search],
  ["/continue", Histories],
  ["/inbox", Inbox],
  ["/settings(/(?<section>[^/]+))?", Settings],
  ["/project", Project],
  ["/schedules/(?<id>[^/]+)", Schedule],
];

const hasMouse = matchMedia("(any-pointer: fine)").matches;

export function App(): VNode {
  const relay = useRelay();
  const { path } = useLocation();
  // Preact calls the listener as a method, which the browser's `reportError` refuses.
  const [crash] = useErrorBoundary((error) => reportError(error));
  if (crash) return <Crashed error={crash} />;
  if (path === "/pair") return <PairingLinkPage />;
  if (relay.signedOut.value || path === "/signin") return <SignIn />;
  if (!relay.overview.known.value && relay.connection.value === "connecting")
    return <Waiting>Connecting…</Waiting>;
  return (
    <>
      {(hasMouse || wide.value) && <Keyboard />}
      {wide.value && <Sidebar />}
      <main id="main">
        <CurrentScreen />
      </main>
    </>
  );
}

/** A screen is about its conversation's relay, or the one that its address names, or else the home relay. */
function CurrentScreen(): VNode {
  const { path, query } = useLocation();
  useLayoutEffect(reloadIfOutdated, [path]);
  const match = (pattern: string): RegExpMatchArray | null => path.match(`^${pattern}$`);
  const [pattern = "", Screen = NotFound] = ROUTES.find(([each]) => match(each)) ?? [];
  const params = { id: "", ...match(pattern)?.groups };
  const relay = pattern.startsWith("/c/")
    ? relayOf(params.id)
    : relays.value.find(({ machineId }) => machineId === query.on);
  if (!relay) return <NoMachine />;
  return (
    <On key={relay} relay={relay}>
      <Screen {...params} />
    </On>
  );
}

function Crashed({ error }: { error: unknown }): VNode {
  return (
    <main>
      <Empty title="Beckon could not draw this screen" alone>
        <p>{messageOf(error)}</p>
        <p>Your drafts and whatever waits to be sent are safe.</p>
        <button type="button" class="button" onClick={() => location.assign("/")}>
          Start again
        </button>
      </Empty>
    </main>
  );
}
