// The machine on which New starts a conversation. Each has its own projects, agents and last choices.
import type { VNode } from "preact";
import { NEW_CONVERSATION } from "../../relay/drafts.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { homeRelay, isAsleep, machineName, relays } from "../../relay/relays.ts";
import { Option } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";

/** Unlike the other picks, it stays for the next conversation. */
const MACHINE_DRAFT = "new:machine";

export function newRelay(): Relay {
  const picked = homeRelay.drafts.read<string>(MACHINE_DRAFT);
  return relays.value.find(({ machineId }) => machineId === picked) ?? homeRelay;
}

/** What New's box holds goes along. */
export async function pickMachine(to: Relay): Promise<void> {
  const from = newRelay();
  homeRelay.drafts.write(MACHINE_DRAFT, to.machineId);
  if (from === to) return;
  const uploads = from.uploads.inConversation(NEW_CONVERSATION);
  to.drafts.restoreMessage(NEW_CONVERSATION, from.drafts.message(NEW_CONVERSATION).text ?? "");
  from.drafts.editMessage(NEW_CONVERSATION, { text: "" });
  await to.uploads.attach(
    NEW_CONVERSATION,
    uploads.map(({ file }) => file),
  );
  uploads.forEach(from.uploads.drop);
}

export function MachineSheet({ onClose }: { onClose(): void }): VNode {
  const chosen = useRelay();
  return (
    <Sheet title="Machine" onClose={onClose}>
      <div class="group">
        {relays.value.map((relay) => (
          <Option
            key={relay}
            type="radio"
            name="machine"
            label={machineName(relay) ?? ""}
            description={isAsleep(relay) && "Asleep: the work starts when it wakes"}
            checked={relay === chosen}
            onChange={() => pickMachine(relay).catch(reportError)}
          />
        ))}
      </div>
    </Sheet>
  );
}
