// Builds the approval card for an action that the policy does not let pass.
import type { Approval } from "../../../shared/agents/agent.ts";
import { inWords, type Touch } from "../../../shared/features/guarded.ts";
import type { ToolAction } from "./action.ts";
import type { Ruling } from "./policy.ts";

export type Card = Omit<Approval, "kind">;

interface Named {
  name: string;
  hash: string;
}

const ENFORCEMENT = {
  enforced: "Enforced: it can do no more than that.",
  declared: "Only declared: no sandbox holds it to that.",
};

export function cardFor(action: ToolAction, { rule, because }: Ruling, tool: Named): Card {
  return {
    question: action.question,
    note: `It ${inWords(because)}. ${ENFORCEMENT[action.enforcement]}`,
    detail: action.detail,
    detailFormat: action.detailFormat,
    grant: rule === "askOnce" ? grantFor(because, tool) : undefined,
  };
}

/** A grant to write project files covers every tool. Any other covers one tool, until its definition changes. */
function grantFor(touches: Touch[], { name, hash }: Named): Card["grant"] {
  if (touches.length === 1 && touches[0] === "writeProject") {
    return {
      key: "guard writeProject",
      covers: "writes to project files, but no dotfile, ignored file or manifest",
    };
  }
  const key = `guard ${hash} ${touches.toSorted().join(" ")}`;
  return { key, covers: `each call of ${name} that ${inWords(touches)}` };
}

/** Identifies exactly what the owner is approving. An action whose fingerprint has changed does not run. */
export function fingerprintOf(
  { touches, enforcement, detail, binding }: ToolAction,
  { hash }: Named,
): string {
  return Bun.SHA256.hash(JSON.stringify([hash, touches, enforcement, detail, binding]), "hex");
}
