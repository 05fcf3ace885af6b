import { render } from "preact";
import { showCardCount } from "./cards/badge.ts";
import { App } from "./frame/app.tsx";
import { resumeUploads } from "./media/uploads.ts";
import { keepPushWorking } from "./push/upkeep.ts";
import { redeemEarly } from "./signin/redeem.ts";
import { startSync } from "./sync/start.ts";
import { keepUpToDate } from "./sync/updates.ts";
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
