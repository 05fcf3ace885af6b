import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { type Level, levels } from "../../../shared/features/peers.ts";
import { useRelay } from "../../relay/relay.ts";
import { PlainBox } from "../../ui/code-box.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { OneTimeLink } from "../../ui/one-time-link.tsx";
import { Option } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { formatTime } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";

export function MakeLink({ onClose }: { onClose(): void }): VNode {
  const relay = useRelay();
  const [level, setLevel] = useState<Level>("prompt");
  const [devices, setDevices] = useState(false);
  const [link, setLink] = useState<{ id: string; url: string; expiresAt: string }>();
  const action = useAction();
  const make = async (): Promise<void> =>
    setLink(await relay.call("POST /api/peers/links", { body: { level, devices } }));

  return (
    <Sheet title="Make a pairing link" onClose={onClose}>
      {link ? (
        <OneTimeLink
          link={link}
          check={() => relay.call("GET /api/peers/links/:id", { params: { id: link.id } })}
          topic="peers"
          onRenew={() => setLink(undefined)}
        >
          <PlainBox title="Pairing link" text={link.url} />
          <p class="hint">
            On the other relay, open Settings → Relays and paste it. It works once, until{" "}
            {formatTime(link.expiresAt)}.
          </p>
        </OneTimeLink>
      ) : (
        <Form class="stack roomy" onSubmit={() => action.run(make)}>
          <p>The relay that uses the link can reach this one.</p>
          <DevicesOption checked={devices} onChange={setDevices} />
          <LevelPicker level={level} onChange={(picked) => picked && setLevel(picked)} />
          <Problem>{action.problem}</Problem>
          <button type="submit" class="button primary" disabled={action.busy}>
            Make link
          </button>
        </Form>
      )}
    </Sheet>
  );
}

export function UseLink({ onClose }: { onClose(): void }): VNode {
  const relay = useRelay();
  const [link, setLink] = useState("");
  const [level, setLevel] = useState<Level>();
  const [devices, setDevices] = useState(false);
  const action = useAction();

  async function pair(): Promise<void> {
    await relay.call("POST /api/peers", { body: { link, level, devices: level && devices } });
    onClose();
  }

  return (
    <Sheet title="Paste a pairing link" onClose={onClose}>
      <Form class="stack roomy" onSubmit={() => action.run(pair)}>
        <label class="field">
          Link from the other relay
          <small>Make it there, in Settings → Relays.</small>
          <input
            {...verbatim}
            inputMode="url"
            placeholder="https://…/pair#…"
            value={link}
            onInput={(event) => setLink(event.currentTarget.value)}
          />
        </label>
        <LevelPicker level={level} none="One way: only this relay reaches the other" onChange={setLevel} />
        {level && <DevicesOption checked={devices} onChange={setDevices} />}
        <Problem>{action.problem}</Problem>
        <button type="submit" class="button primary" disabled={action.busy || link.trim() === ""}>
          Pair
        </button>
      </Form>
    </Sheet>
  );
}

function DevicesOption(props: { checked: boolean; onChange(checked: boolean): void }): VNode {
  return (
    <div class="group">
      <Option
        type="checkbox"
        label="Its devices may control this machine"
        description="Whoever is signed in there can read every conversation here, answer and approve, change files and run any command as you. Its agents get none of this."
        {...props}
      />
    </div>
  );
}

export const levelNames: Record<Level, string> = { read: "Read", prompt: "Prompt", full: "Full" };

const descriptions: Record<Level, string> = {
  read: "List, read and watch conversations",
  prompt: "Also send them messages",
  full: "Also start, change and stop them, and answer their questions",
};

interface LevelPickerProps {
  level: Level | undefined;
  /** If given, "Nothing" is offered too, with this description. */
  none?: string;
  onChange(level: Level | undefined): void;
}

export function LevelPicker({ level, none, onChange }: LevelPickerProps): VNode {
  const name = useId();
  const option = (value: Level | undefined, label: string, description: string): VNode => (
    <Option
      key={label}
      type="radio"
      name={name}
      label={label}
      description={description}
      checked={level === value}
      onChange={() => onChange(value)}
    />
  );
  return (
    <fieldset class="stack">
      <legend class="caption">What its agents may do here</legend>
      <div class="group">
        {none && option(undefined, "Nothing", none)}
        {levels.map((each) => option(each, levelNames[each], descriptions[each]))}
      </div>
    </fieldset>
  );
}
