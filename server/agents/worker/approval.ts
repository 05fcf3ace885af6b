import { basename } from "node:path";
import type { Approval } from "../../../shared/agents/agent.ts";
import type { AgentAction } from "../providers/driver.ts";

const LASTING_NOTE =
  "This agent cannot be allowed just once. It will remember your yes, and may do the like again without asking.";

/** The card for an action: all that would be done, and a grant no wider than its words. `paths` are real. */
export function approvalOf(action: AgentAction, paths: string[]): Approval {
  const approval = describe(action, paths);
  if (!action.lasting) return approval;
  return { ...approval, note: [LASTING_NOTE, approval.note].filter(Boolean).join("\n"), grant: undefined };
}

function describe(action: AgentAction, paths: string[]): Approval {
  const { kind, title, command, diff, purpose: note } = action;
  const input = argumentsOf(action);
  const extras = input && `With: ${JSON.stringify(action.input)}`;

  if (command !== undefined) {
    const grant = { key: keyOf("command", command, input), covers: `this very command: ${command}` };
    return {
      kind: "approval",
      question: "Run this command?",
      note,
      detail: extras ? `${command}\n\n${extras}` : command,
      detailFormat: "command",
      grant,
    };
  }

  const files = paths.length === 1 ? "this file" : "these files";
  const editGrant =
    kind === "edit" && paths.length > 0
      ? { key: keyOf("edit", ...paths.toSorted()), covers: `edits to ${files}: ${paths.join(", ")}` }
      : undefined;
  const question = `Allow this? ${firstLine(title)}`;
  if (diff !== undefined) {
    // A diff names only where a moved file lands.
    const others = action.paths
      .filter((path) => !diff.includes(basename(path)))
      .map((path) => `Also changes: ${path}`);
    const detail = [extras, ...others, diff].filter(Boolean).join("\n");
    return { kind: "approval", question, note, detail, detailFormat: "diff", grant: editGrant };
  }

  const detail = [title, input, ...action.paths.filter((path) => !input?.includes(path))]
    .filter(Boolean)
    .join("\n");
  // Without arguments there is no telling one call from the next.
  const callGrant = input
    ? { key: keyOf(kind, detail), covers: `this very call, with the same arguments: ${firstLine(title)}` }
    : undefined;
  return {
    kind: "approval",
    question,
    note,
    detail,
    detailFormat: "text",
    grant: editGrant ?? callGrant,
  };
}

function argumentsOf({ input }: AgentAction): string | undefined {
  const text = JSON.stringify(input ?? {}, null, 2);
  return text === "{}" ? undefined : text;
}

function keyOf(...parts: (string | undefined)[]): string {
  return Bun.SHA256.hash(JSON.stringify(parts), "hex");
}

function firstLine(title: string): string {
  const [line = ""] = title.split("\n");
  return line.length > 200 ? `${line.slice(0, 200)}…` : line;
}
