import { effect, untracked } from "@preact/signals";
import { inBackground } from "./background.ts";
import { clearCache, loadOverview } from "./cache.ts";
import { followOtherTabs } from "./drafts.ts";
import { disconnect, wake } from "./live.ts";
import { replaceOverview } from "./overview.ts";
import { receipts } from "./receipts.ts";
import { startSending } from "./sending.ts";
import { signedOut } from "./session.ts";

/** Resolves when what the device holds can be drawn. Catching up with the relay goes on from there. */
export async function startSync(): Promise<void> {
  followOtherTabs();
  const [cached] = await Promise.all([loadOverview(), startSending().catch(reportError)]);
  replaceOverview(cached);

  effect(() => untracked(signedOut.value ? forgetRelay : wake));
  addEventListener("online", wake);
  addEventListener("offline", wake);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) wake();
  });
}

/** A revoked phone may be a lost one, so it keeps nothing that it read. What its owner wrote stays. */
function forgetRelay(): void {
  disconnect();
  replaceOverview(undefined);
  receipts.value = [];
  inBackground("clear its cache", clearCache());
}
