import type { VNode } from "preact";
import type { Settings } from "../../../shared/features/settings.ts";
import { timeSpan } from "../../../shared/text/time-span.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, SaveButton } from "../../ui/form.tsx";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useEdits } from "../../ui/use-edits.ts";
import { AwaySwitch } from "../handover/terminal.tsx";

const USUAL_WAITS = [900, 3600, 7200, 28_800, 86_400, 259_200];

export function General(): VNode {
  const relay = useRelay();
  const settings = useResource(() => relay.call("GET /api/settings"), { topic: "settings" });
  const hosting = useResource(() => relay.call("GET /api/hosting"), { topic: "hosting" }).value;
  return (
    <>
      {hosting?.tunnels.map(({ carries, problem }) => (
        <Problem key={carries}>{problem}</Problem>
      ))}
      <Problem>{settings.value?.keepAwake && hosting?.awake.problem}</Problem>
      <Fetched from={settings}>{(stored) => <Editor stored={stored} />}</Fetched>
      <AwaySwitch />
    </>
  );
}

function Editor({ stored }: { stored: Settings }): VNode {
  const relay = useRelay();
  const { values, edit, save, isSaved } = useEdits(stored);
  const action = useAction();
  const { name, cardTimeoutSeconds, keepAwake } = values;
  const waits = [...new Set([...USUAL_WAITS, stored.cardTimeoutSeconds])].sort((a, b) => a - b);

  const send = (body: Partial<Settings>): Promise<unknown> => relay.call("PATCH /api/settings", { body });

  return (
    <Form class="stack roomy" onSubmit={() => action.run(() => save(send))}>
      <label class="field">
        Name
        <small>Tells this relay from your others.</small>
        <input value={name} onInput={(event) => edit({ name: event.currentTarget.value })} />
      </label>
      <label class="field">
        How long cards wait
        <small>After that the agent goes on without an answer, and an approval is denied.</small>
        <select
          value={cardTimeoutSeconds}
          onChange={(event) => edit({ cardTimeoutSeconds: Number(event.currentTarget.value) })}
        >
          {waits.map((seconds) => (
            <option key={seconds} value={seconds}>
              {timeSpan(seconds)}
            </option>
          ))}
        </select>
      </label>
      <div class="group">
        <Option
          type="checkbox"
          label="Keep the host awake"
          description="While an agent works or waits for you. Closing a laptop's lid still puts it to sleep."
          checked={keepAwake}
          onChange={(checked) => edit({ keepAwake: checked })}
        />
      </div>
      <Problem>{action.problem}</Problem>
      <SaveButton disabled={action.busy} isSaved={isSaved} />
    </Form>
  );
}
