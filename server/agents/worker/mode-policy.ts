import { isAbsolute, relative, sep } from "node:path";
import type { Reason, Verdict } from "../../../shared/approvals/approval.ts";
import type { Subject } from "../../../shared/approvals/subject.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { isInside } from "../../platform/files/confine.ts";
import type { AgentAction } from "../providers/driver.ts";
import { isSettingsName } from "../providers/folder-trust.ts";
import { isReadOnly } from "../shell/read-only-commands.ts";
import { PLAN_REFUSAL } from "./model-messages.ts";

export interface ModeFacts {
  mode: Mode;
  kind: AgentAction["kind"];
  /** Present for a command. */
  command?: Subject;
  lasting?: boolean;
  isSandboxed?: boolean;
  /** The conversation's folder, with links resolved. */
  folder: string;
  /** The files that it would change or read, with links resolved. Empty when they are not all known. */
  paths: string[];
  /** The folder of what the owner has attached to this conversation. */
  attachments?: string;
  /** An agent's settings pull in one of the paths, as they do a hook's script or the target of a link. */
  changesSettings?: boolean;
}

const READ_ONLY_KINDS: AgentAction["kind"][] = ["read", "search", "fetch", "think"];

/** What the mode does with one of the agent's own permission requests. `reason` goes on the card, if there is one. */
export function decide(facts: ModeFacts, reason: Reason): Verdict {
  const { mode, kind, command, lasting, folder, paths, changesSettings } = facts;
  const ask: Verdict = { decision: "ask", reasons: [reason] };
  if (mode === "autopilot" || kind === "own" || readsAttachments(facts)) return { decision: "allow" };
  if (mode === "ask") return ask;
  if (mode === "plan") {
    const onlyLooks = command ? isReadOnly(command) : READ_ONLY_KINDS.includes(kind);
    return onlyLooks ? ask : { decision: "deny", message: PLAN_REFUSAL };
  }
  if (facts.isSandboxed && !lasting) return { decision: "allow" };
  const isOrdinaryEdit =
    kind === "edit" && paths.length > 0 && paths.every((path) => isOrdinary(folder, path));
  return isOrdinaryEdit && !lasting && !changesSettings ? { decision: "allow" } : ask;
}

function readsAttachments({ kind, command, lasting, paths, attachments }: ModeFacts): boolean {
  if (!attachments || !["read", "search"].includes(kind) || command !== undefined || lasting) return false;
  return paths.length > 0 && paths.every((path) => isInside(attachments, path));
}

/** Inside the folder, and not where hooks and agents' settings live, which is mostly dot-paths. `..` has a dot too. */
function isOrdinary(folder: string, path: string): boolean {
  const inside = relative(folder, path);
  if (isSettingsName(path)) return false;
  return inside !== "" && !isAbsolute(inside) && !inside.split(sep).some((name) => name.startsWith("."));
}

/** Whether the agent's own allow rules must be overridden. */
export function mustAsk(mode: Mode): boolean {
  return mode === "ask" || mode === "plan";
}
