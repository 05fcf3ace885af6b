import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { LocationProvider, Route, Router, useLocation } from "preact-iso";
import { messageOf } from "../shared/http/errors.ts";
import { useRelay } from "./relay/relay.ts";
import { relayOf, relays } from "./relay/relays.ts";
import { Home, Sidebar } from "./screens/home/home.tsx";
import { SignIn } from "./screens/signin/signin.tsx";
import { Empty, Waiting } from "./ui/feedback.tsx";
import { wide } from "./ui/layout.ts";
import { lazy } from "./ui/lazy.tsx";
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
const Keyboard = lazy(
  async () => (await import("./screens/keyboard/keyboard.tsx")).Keyboard,
  () => null,
);
const NotFound = lazy(async () => (await import("./ui/screen.tsx")).NotFound);

const hasMouse = matchMedia("(any-pointer: fine)").matches;

export function App(): VNode {
  return (
    <LocationProvider>
      <Screens />
    </LocationProvider>
  );
}

function Screens(): VNode {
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
        <ScreenRelay>
          <Router onRouteChange={reloadIfOutdated}>
            <Route path="/" component={Home} />
            <Route path="/c/:id/terminal" component={Terminal} />
            <Route path="/c/:id/:view?" component={Conversation} />
            <Route path="/new" component={NewConversation} />
            <Route path="/share" component={Share} />
            <Route path="/compare" component={Compare} />
            <Route path="/archived" component={Archived} />
            <Route path="/search" component={Search} />
            <Route path="/continue" component={Histories} />
            <Route path="/inbox" component={Inbox} />
            <Route path="/settings/:section?" component={Settings} />
            <Route path="/project" component={Project} />
            <Route default component={NotFound} />
          </Router>
        </ScreenRelay>
      </main>
    </>
  );
}

const NoMachine = lazy(async () => (await import("./screens/peers/machines.tsx")).NoMachine);

/** A screen is about its conversation's relay, or the one that its address names, or else the home relay. */
function ScreenRelay({ children }: { children: ComponentChildren }): VNode {
  const { path, query } = useLocation();
  const [, kind, id = ""] = path.split("/");
  const relay = kind === "c" ? relayOf(id) : relays.value.find(({ machineId }) => machineId === query.on);
  return relay ? (
    <On key={relay} relay={relay}>
      {children}
    </On>
  ) : (
    <NoMachine />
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
