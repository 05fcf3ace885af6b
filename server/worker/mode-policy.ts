import { isAbsolute, relative, sep } from "node:path";
import type { Mode } from "../../shared/modes.ts";
import type { Action } from "../providers/driver.ts";
import { onlyLooks } from "./looking-command.ts";

export type Ruling = "pass" | "card" | "refuse";

export interface Facts {
  mode: Mode;
  kind: Action["kind"];
  command?: string;
  lasting?: boolean;
  /** The conversation's folder, with links resolved. */
  folder: string;
  /** The files that it would change, with links resolved. Empty when they are not all known. */
  paths: string[];
}

const LOOKING: Action["kind"][] = ["read", "search", "fetch", "think"];

/** What a mode does with one of the agent's own permission requests. */
export function rule({ mode, kind, command, lasting, folder, paths }: Facts): Ruling {
  if (kind === "own") return "pass";
  switch (mode) {
    case "ask":
      return "card";
    case "plan":
      return (command === undefined ? LOOKING.includes(kind) : onlyLooks(command)) ? "card" : "refuse";
    case "agent": {
      const isOrdinaryEdit =
        kind === "edit" && paths.length > 0 && paths.every((path) => isOrdinary(folder, path));
      return isOrdinaryEdit && !lasting ? "pass" : "card";
    }
    case "autopilot":
      return "pass";
  }
}

/** Inside the folder and not a dot-path, where hooks and the agent's own settings live. `..` has a dot too. */
function isOrdinary(folder: string, path: string): boolean {
  const inside = relative(folder, path);
  return inside !== "" && !isAbsolute(inside) && !inside.split(sep).some((name) => name.startsWith("."));
}

/** Whether the agent's own allow rules must be overridden. */
export function mustAsk(mode: Mode): boolean {
  return mode === "ask" || mode === "plan";
}
