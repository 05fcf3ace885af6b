import type { VNode } from "preact";

/** Why this browser cannot take notifications as it stands, if it cannot. */
export function findObstacle(): VNode | undefined {
  if (!isSecureContext) {
    return (
      <p>
        Browsers allow notifications only over HTTPS. Put the relay behind an HTTPS address, set{" "}
        <code>publicUrl</code>, and sign in there.
      </p>
    );
  }
  if (isAppleTouchDevice() && !matchMedia("(display-mode: standalone)").matches) {
    return (
      <p>
        On iPhone and iPad, install Beckon first: tap Share, then Add to Home Screen. Open it from there, and
        come back to this screen.
      </p>
    );
  }
  if (!navigator.serviceWorker || !("PushManager" in window)) {
    return <p>This browser has no push notifications, or not in a private window. Try another.</p>;
  }
  if (Notification.permission === "denied") {
    return <p>Notifications are blocked. Allow them for Beckon in this device's settings, and come back.</p>;
  }
  return undefined;
}

/** An iPad calls itself a Mac. */
export function isAppleTouchDevice(): boolean {
  return /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
}
