import { render } from "preact";
import { App } from "./app.tsx";
import { startSync } from "./relay/start.ts";
import { keepUpToDate } from "./relay/updates.ts";
import { showCardCount } from "./screens/cards/badge.ts";
import { resumeUploads } from "./screens/media/uploads.ts";
import { keepPushWorking } from "./screens/push/upkeep.ts";
import { redeemEarly } from "./screens/signin/redeem.ts";
import { trackLayout } from "./ui/layout.ts";

redeemEarly();

// Not a top-level await: the lazy screens import from this bundle, and Safari can run them too early.
void startSync().then(() => {
  trackLayout();
  render(<App />, document.getElementById("app") ?? document.body);
  showCardCount();
  keepUpToDate();
  keepPushWorking();
  resumeUploads().catch(reportError);
});
