import type { VNode } from "preact";
import { useRelay } from "../../../relay/relay.ts";
import { CopyButton } from "../../../ui/copy-button.tsx";
import { lazy } from "../../../ui/lazy.tsx";
import { Fetched, useResource } from "../../../ui/resource.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { moment } from "../../../ui/time.ts";

const QrCode = lazy(async () => (await import("../../../ui/qr-code.tsx")).QrCode);

export function AddDevice({ onClose }: { onClose(): void }): VNode {
  const relay = useRelay();
  const link = useResource(() => relay.call("POST /api/links"));
  return (
    <Sheet title="Add a device" onClose={onClose}>
      <Fetched from={link}>
        {({ url, code, expiresAt }) => (
          <div class="invitation">
            {isLoopback(url) && (
              <p class="hint warning">
                This address works only on the relay's own machine. For a phone, run <code>beckon setup</code>{" "}
                there.
              </p>
            )}
            <QrCode text={url} label="QR code of the sign-in link" />
            <p>Scan this on the other device, or open Beckon there and type the code.</p>
            <output aria-label="Code">{code}</output>
            <code>{url}</code>
            <CopyButton text={() => url} label="Copy link" />
            <p class="hint">It works once, until {moment(expiresAt)}.</p>
          </div>
        )}
      </Fetched>
    </Sheet>
  );
}

function isLoopback(url: string): boolean {
  return ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname);
}
