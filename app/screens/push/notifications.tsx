import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Unreachable } from "../../../shared/http/client.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import {
  type PushPreferences,
  type PushStatus,
  type PushTopic,
  pushTopics,
} from "../../../shared/sync/push.ts";
import { subscribe } from "../../relay/push-subscription.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Empty, Problem } from "../../ui/feedback.tsx";
import { Option, toggled } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { pushHealth } from "./health.tsx";

const EVERYTHING: PushPreferences = { topics: [...pushTopics], hideText: false };

const topicLabels: Record<PushTopic, string> = {
  questions: "Questions and approvals",
  plans: "Plans",
  finished: "Finished",
  failed: "Failed",
  checks: "Checks of pull requests",
};

export function Notifications(): VNode {
  const relay = useRelay();
  const status = useResource(() => relay.call("GET /api/push"), { topic: "push" });
  const obstacle = whyUnavailable();
  if (obstacle) return <Empty title="Notifications cannot be turned on yet">{obstacle}</Empty>;
  return <Fetched from={status}>{(fetched) => <Controls fetched={fetched} />}</Fetched>;
}

function Controls({ fetched }: { fetched: PushStatus }): VNode {
  const relay = useRelay();
  const [status, setStatus] = useState(fetched);
  const [wanted, setWanted] = useState<PushPreferences>();
  const [tested, setTested] = useState<string>();
  const action = useAction();
  useEffect(() => setStatus(fetched), [fetched]);
  const { subscription } = status;

  function change(work: () => Promise<PushStatus>): Promise<void> {
    setTested(undefined);
    return action.run(async () => {
      const next = await work();
      pushHealth(relay).isBroken.value = next.subscription?.gone ?? false;
      setStatus(next);
    });
  }

  async function save(preferences: PushPreferences): Promise<void> {
    setWanted(preferences);
    await change(() => turnOn(relay, status, preferences));
    setWanted((latest) => (latest === preferences ? undefined : latest));
  }

  async function sendTest(): Promise<void> {
    setTested(undefined);
    const { accepted, message } = await relay.call("POST /api/push/test");
    if (!accepted) throw new Error(message);
    setTested(message);
  }

  if (!subscription || subscription.gone || pushHealth(relay).isBroken.value) {
    return (
      <Empty title={subscription ? "Notifications no longer reach this device" : "Notifications are off"}>
        <p>Hear when an agent needs you while Beckon is not in front of you.</p>
        <Problem>{action.problem}</Problem>
        <button
          type="button"
          class="button primary"
          disabled={action.busy}
          onClick={() => save(subscription ?? EVERYTHING)}
        >
          Turn on notifications
        </button>
      </Empty>
    );
  }

  const { topics, hideText } = wanted ?? subscription;
  return (
    <div class="stack roomy">
      <fieldset class="group" aria-label="Notify this device of">
        {pushTopics.map((topic) => (
          <Option
            key={topic}
            type="checkbox"
            label={topicLabels[topic]}
            checked={topics.includes(topic)}
            onChange={(checked) => save({ topics: toggled(topics, topic, checked), hideText })}
          />
        ))}
      </fieldset>
      <div class="group">
        <Option
          type="checkbox"
          label="Hide the text"
          description="Show only that an agent needs you, with no words and no buttons"
          checked={hideText}
          onChange={(checked) => save({ topics, hideText: checked })}
        />
      </div>
      <p class="hint">
        They are sent only while no device has Beckon in front.
        {isAppleTouchDevice() && " iPhone and iPad show no buttons on them: a tap opens the card."}
      </p>
      <Problem>{action.problem ?? subscription.problem}</Problem>
      <button type="button" class="button tinted" disabled={action.busy} onClick={() => action.run(sendTest)}>
        Send a test
      </button>
      {tested && (
        <p class="hint" role="status">
          {tested}
        </p>
      )}
      <button
        type="button"
        class="button"
        disabled={action.busy}
        onClick={() => change(() => turnOff(relay))}
      >
        Turn off
      </button>
    </div>
  );
}

async function turnOn(relay: Relay, status: PushStatus, preferences: PushPreferences): Promise<PushStatus> {
  // This must come before any other await: Safari asks for permission only in direct response to a tap.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Notifications were not allowed. Try again, and choose Allow.");
  }
  try {
    return await subscribe(
      relay.client,
      (await navigator.serviceWorker.ready).pushManager,
      status,
      preferences,
    );
  } catch (error) {
    if (error instanceof Refusal || error instanceof Unreachable) throw error;
    throw new Error(
      `This browser could not subscribe (${messageOf(error)}). Check that its push service is on.`,
    );
  }
}

async function turnOff(relay: Relay): Promise<PushStatus> {
  const status = await relay.call("DELETE /api/push/subscription");
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe();
  return status;
}

/** Why this browser cannot take notifications as it stands, if it cannot. */
function whyUnavailable(): VNode | undefined {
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

/** An iPad's user agent says Macintosh. */
function isAppleTouchDevice(): boolean {
  return /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
}
