// What an agent wrote on a question or a plan. Most of it is plain words, for which Home fetches no parser.
import type { VNode } from "preact";
import type { SettledCard } from "../../../shared/cards/cards.ts";
import { LongText } from "../../ui/gradual.tsx";
import { lazy } from "../../ui/lazy.tsx";

/** A mark of Markdown or TeX, a second line, an address, or a script that runs from the right. */
const NEEDS_PARSER = /[*`$\\~<&[\n\u0590-\u08ff]|\b_|:\/\//;

interface Props {
  text: string;
  /** It is inside a control, so it has no blocks and no links. */
  isLabel?: boolean;
}

const Parsed = lazy<Props>(async () => (await import("../../ui/markdown/streamed.tsx")).Markdown, Plain);

export function AgentText(props: Props): VNode {
  return NEEDS_PARSER.test(props.text) ? <Parsed {...props} /> : <Plain {...props} />;
}

/** A choice reads as it did on its button. What the owner typed is shown as typed. */
export function Answer({ card: { inWords, answer = "", isPicked } }: { card: SettledCard }): VNode | string {
  return isPicked ? <AgentText text={answer} isLabel /> : (inWords ?? answer);
}

function Plain({ text }: Props): VNode {
  return (
    <span class="as-typed">
      <LongText text={text} />
    </span>
  );
}
