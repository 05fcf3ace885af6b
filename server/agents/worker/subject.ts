// Reads an agent's request as the subject that rules are matched against.
import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { hostOf } from "../../../shared/approvals/patterns.ts";
import { onlyDeniable, type Subject, type Target } from "../../../shared/approvals/subject.ts";
import { isRecord } from "../../../shared/is-record.ts";
import { destinationOf, isInside } from "../../platform/files/confine.ts";
import { projectOf } from "../../platform/git/project.ts";
import type { AgentAction } from "../providers/driver.ts";
import { hostsIn } from "../shell/reach.ts";
import { readCommand } from "../shell/read-command.ts";
import type { Place } from "../shell/read-only-commands.ts";
import { writtenFor } from "../shell/suggestions.ts";

/** A command's other arguments. With any that is not named here, no rule can tell what it would do. */
const FOLDER_KEYS = ["cwd", "workdir"];
const HARMLESS_KEY = /^((run_in_|is_)?background|timeout(_ms)?)$/;

export function subjectOf(action: AgentAction, cwd: string): Subject {
  const subject = action.command === undefined ? ofCall(action, cwd) : ofCommand(action, action.command, cwd);
  // A rule says that a command may run, not that it may leave a sandbox or be remembered by the agent.
  if (action.lasting || action.leaves) subject.obstacles.push({});
  return subject;
}

function ofCommand({ input, remoteFolder }: AgentAction, command: string, cwd: string): Subject {
  const place = remoteFolder ? remotePlace(remoteFolder) : localPlace(cwd);
  const given = Object.entries(isRecord(input) ? input : {}).filter(
    ([key, value]) => value && !HARMLESS_KEY.test(key),
  );
  const [folderKey, folder] = given.find(([key]) => FOLDER_KEYS.includes(key)) ?? [];
  const start = typeof folder === "string" ? resolve(place.cwd, folder) : place.cwd;
  const subject = readCommand(command, { ...place, cwd: start });
  if (!place.isInProject(start)) subject.obstacles.push({ what: "a command outside the project" });
  if (given.some(([key]) => key !== folderKey))
    subject.obstacles.push({ what: "a command with settings of its own" });
  return subject;
}

function ofCall({ kind, title, input, host, mcpTool }: AgentAction, cwd: string): Subject {
  const { url, command } = isRecord(input) ? input : {};
  if (mcpTool) return ofTarget({ tool: mcpTool });
  const fetched = kind === "fetch" && hostOf(host ?? (typeof url === "string" ? url : ""));
  if (fetched) return ofTarget({ host: fetched });
  // Some agents name an address only in words, and some tools that are no shell still run a command.
  if (kind === "fetch") return onlyDeniable(hostsIn(`${title} ${JSON.stringify(input)}`));
  return onlyDeniable(typeof command === "string" ? readCommand(command, localPlace(cwd)).reach : []);
}

function ofTarget(target: Exclude<Target, { words: unknown }>): Subject {
  // A name with a star would read back as a wildcard.
  const suggestion = JSON.stringify(target).includes("*") ? undefined : writtenFor(target, target);
  return { parts: [{ target, suggestion }], obstacles: [], reach: [target] };
}

function localPlace(cwd: string): Place {
  const project = projectOf(cwd);
  function isInProject(given: string): boolean {
    if (given.includes("\0")) return false;
    const { path, problem } = destinationOf(given);
    return !problem && (isInside(cwd, path) || projectOf(path) === project);
  }
  return { cwd, isInProject, exists: existsSync };
}

function remotePlace(cwd: string): Place {
  return { cwd, isInProject: (path) => isInside(cwd, posix.normalize(path)), exists: () => true };
}
