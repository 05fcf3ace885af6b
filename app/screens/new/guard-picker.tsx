import type { VNode } from "preact";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { AnswerOf } from "../../../shared/http/api.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { LoopPicker } from "../guarded/loop-picker.tsx";

export type GuardOffer = AnswerOf<"GET /api/loops">;

interface Props {
  offer?: GuardOffer;
  provider: ProviderStatus;
  guarded: boolean;
  loop: string;
  onGuard(guarded: boolean): void;
  onLoop(loop: string): void;
}

/** The switch stays on for an agent that cannot be guarded, so that nobody gets a shell by changing agents. */
export function GuardPicker({ offer, provider, guarded, loop, onGuard, onLoop }: Props): VNode {
  const obstacle = guarded ? offer?.unguardable[provider.id] : undefined;
  return (
    <>
      {offer?.alwaysGuarded.includes(provider.id) ? (
        <p class="hint">{provider.label} is always guarded: it has declared tools, and no shell.</p>
      ) : (
        <div class="group">
          <Option
            type="checkbox"
            label="Guarded"
            description="Declared tools only, and no shell"
            checked={guarded}
            onChange={onGuard}
          />
        </div>
      )}
      <Problem>{obstacle}</Problem>
      {guarded && offer && !obstacle && (
        <>
          <h2 class="caption">Loop</h2>
          <LoopPicker loops={offer.loops} chosen={loop} onChoose={onLoop} />
        </>
      )}
    </>
  );
}
