import { effect } from "@preact/signals";
import { options, render } from "preact";
import { App } from "./app.tsx";
import { afterAnswerHasGone } from "./relay/answer-first.ts";
import { inBackground } from "./relay/background.ts";
import { finishErasing } from "./relay/erase.ts";
import { hasPeers, openCount, homeRelay as relay } from "./relay/relays.ts";
import { keepPushWorking } from "./screens/push/health.tsx";
import { followLinks } from "./ui/location.ts";
import { On } from "./ui/on-machine.tsx";
import { fitAboveKeyboard, ignoreComposingKeys } from "./ui/typing.ts";
import { keepUpToDate } from "./updates.ts";

inBackground("clear this device", finishErasing());
// A tap asks for a redraw before its answer leaves, so the answer is looked for only once the tap is handled.
options.debounceRendering = (redraw) => void Promise.resolve().then(afterAnswerHasGone).then(redraw);

// Not a top-level await: the lazy screens import from this bundle, and Safari can run them too early.
void startRelays().then(() => {
  fitAboveKeyboard();
  ignoreComposingKeys();
  followLinks();
  render(
    <On relay={relay}>
      <App />
    </On>,
    document.getElementById("app") ?? document.body,
  );
  effect(() => showCardCount(openCount.value));
  keepUpToDate(relay);
  keepPushWorking(relay);
});

/** Resolves once each relay's cache and outbox are read. */
async function startRelays(): Promise<void> {
  await relay.start();
  let following: Promise<void> | undefined;
  effect(() => {
    if (hasPeers.value)
      following ??= import("./relay/peer-relays.ts").then((peers) => peers.followPeers()).catch(reportError);
  });
  await following;
}

/** Shows the number of open cards on the app's icon and in its tab. */
function showCardCount(open: number): void {
  document.title = open > 0 ? `(${open}) Beckon` : "Beckon";
  inBackground("set its badge", navigator.setAppBadge?.(open));
}
