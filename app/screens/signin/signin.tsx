import { batch } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Snapshot } from "../../../shared/sync/live.ts";
import { answeredBy } from "../../relay/client.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Problem, Waiting } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { useLocation } from "../../ui/location.ts";
import { useAction } from "../../ui/use-action.ts";

export function SignIn(): VNode {
  const relay = useRelay();
  const { path, url, route } = useLocation();
  const [code, setCode] = useState("");
  const [secret, setSecret] = useState(linkSecret);
  const { run, busy, problem } = useAction();
  const alreadyIn = relay.overview.known.value && !secret;

  function enter(): void {
    batch(() => {
      relay.markSignedIn();
      if (path === "/signin") route("/", true);
    });
    relay.live.wake();
  }

  async function signInWith(offered: string): Promise<void> {
    const snapshot = await redeem(relay, offered);
    // A device that is already connected may have newer events than this snapshot.
    if (!relay.overview.known.value) relay.overview.replace(snapshot);
    enter();
  }

  async function followLink(): Promise<void> {
    try {
      await signInWith(secret);
    } catch (error) {
      if (error instanceof Refusal) {
        history.replaceState(null, "", "/signin");
        setSecret("");
      }
      throw error;
    }
  }

  useEffect(() => {
    const readLink = (): void => setSecret(linkSecret());
    addEventListener("hashchange", readLink);
    return () => removeEventListener("hashchange", readLink);
  }, []);

  useLayoutEffect(() => {
    if (secret) void run(followLink);
  }, [secret]);

  useEffect(() => {
    if (alreadyIn) enter();
  }, [alreadyIn]);

  if (secret && !problem) return <Waiting>Signing in…</Waiting>;
  return (
    <main class="scroller">
      <div class="signin">
        <img src="/icons/icon.svg" alt="" width={64} height={64} />
        <h1>Sign in to Beckon</h1>
        <p>
          Run <code>beckon link</code> where your agents work, or choose Settings → Devices on a device that
          is signed in. Then open the link, or type the code here.
        </p>
        <Form class="stack" onSubmit={() => run(secret ? followLink : () => signInWith(secretIn(code)))}>
          {!secret && (
            <label class="field">
              Code
              <input
                {...verbatim}
                autocapitalize="characters"
                autocomplete="one-time-code"
                value={code}
                onInput={(event) => setCode(event.currentTarget.value)}
              />
            </label>
          )}
          <Problem>{problem}</Problem>
          <button type="submit" class="button primary" disabled={busy || !(secret || code.trim())}>
            {secret ? "Try again" : "Sign in"}
          </button>
        </Form>
        {url === "/share" && <p>What you shared is kept until you have signed in.</p>}
        {relay.outbox.waiting.value.length > 0 && (
          <p>{relay.outbox.waiting.value.length} waiting to send once you have signed in.</p>
        )}
      </div>
    </main>
  );
}

/** A whole link may be pasted in place of its code. */
function secretIn(typed: string): string {
  return typed.slice(typed.indexOf("#") + 1).trim();
}

function linkSecret(): string {
  return location.pathname === "/signin" ? location.hash.slice(1) : "";
}

/** The page may have sent a link's secret before the app had arrived. */
async function redeem(relay: Relay, secret: string): Promise<Snapshot> {
  const early = self.earlySignIn;
  self.earlySignIn = undefined;
  const request = early?.secret === secret ? answeredBy(early.response) : relay.client.request;
  return (await request("POST /api/signin", { body: { secret } })).snapshot;
}
