import type { VNode } from "preact";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Empty } from "../../ui/feedback.tsx";

/** For someone who opened a pairing link, which is meant to be pasted. */
export function PairingLinkPage(): VNode {
  return (
    <main>
      <Empty title="This link pairs two relays" alone>
        <p>
          Copy it, open Settings → Relays on your other relay, and paste it there. Opening it has not used it
          up.
        </p>
        <CopyButton label="Copy the link" text={() => location.href} />
      </Empty>
    </main>
  );
}
