// Puts a declared tool's action, and the policy's ruling on it, in the terms that all approvals share.

import type { ApprovalRequest, GrantOffer, Verdict } from "../../../shared/approvals/approval.ts";
import { onlyDeniable, type Subject } from "../../../shared/approvals/subject.ts";
import { inWords, type Touch } from "../../../shared/features/guarded.ts";
import type { ToolAction } from "./action.ts";
import { isChange, type Ruling } from "./policy.ts";

interface Named {
  name: string;
  hash: string;
}

const ENFORCEMENT = {
  enforced: "Enforced: it can do no more than that.",
  declared: "Only declared: no sandbox holds it to that.",
};

/** A loop says what may pass, so no allow rule covers a declared tool. */
export function subjectOf({ target }: ToolAction): Subject {
  return onlyDeniable(target ? [target] : []);
}

export function requestFor(action: ToolAction, tool: Named): ApprovalRequest {
  const { summary, question, detail, detailFormat } = action;
  return {
    action: { source: "declared_tool", name: tool.name, title: summary, subject: subjectOf(action) },
    question,
    detail,
    detailFormat,
  };
}

export function verdictOn(
  action: ToolAction,
  tool: Named,
  { rule, because }: Ruling,
  planning: boolean,
): Verdict {
  if (rule === "pass") return { decision: "allow" };
  if (rule === "deny") {
    const ending =
      planning && because.some(isChange)
        ? "plan mode forbids. Finish and present your plan."
        : "this loop forbids. Do not try another way.";
    return { decision: "deny", message: `Refused: it ${inWords(because)}, which ${ending}` };
  }
  const why = `It ${inWords(because)}. ${ENFORCEMENT[action.enforcement]}`;
  return {
    decision: "ask",
    reasons: [{ why, grant: rule === "askOnce" ? grantFor(because, tool) : undefined }],
  };
}

/** A grant to write project files covers every tool. Any other covers one tool, until its definition changes. */
function grantFor(touches: Touch[], { name, hash }: Named): GrantOffer {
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
