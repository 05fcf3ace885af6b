// The folder through which an agent's hooks and the relay talk. A hook only leaves a file there, so a relay that is slow,
// stopped or absent cannot hold a terminal up, and one that starts later finds all that still matters.
//
//   SESSION.PID.note  what a terminal program last said of a session. Its last hook removes it.
//   ID.ask            a request. Its hook waits for as long as the file is there, and removes it when it stops waiting.
//   ID.shown          the relay has made a card of the request.
//   ID.answer         the owner's answer. The hook renames it to ID.taken as it passes it to the agent.
//   away              the owner has switched Away on.
//   relay             the relay's process id.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../../../shared/http/errors.ts";

export type Mailbox = ReturnType<typeof openMailbox>;

export function openMailbox(homeRoot: string) {
  const folder = join(homeRoot, "terminals");
  const pathOf = (name: string): string => join(folder, name);
  const remove = (name: string): void => rmSync(pathOf(name), { force: true });

  /** Nothing here need outlast a power cut, so it is not synced, which could take longer than all the rest. */
  function write(name: string, content: unknown): void {
    const draft = pathOf(`${process.pid}.draft`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600 });
    renameSync(draft, pathOf(name));
  }

  return {
    folder,
    pathOf,
    write,
    remove,
    has: (name: string): boolean => existsSync(pathOf(name)),
    read: (name: string): string | undefined => readIfThere(pathOf(name)),
    isAway: (): boolean => existsSync(pathOf("away")),
    setAway: (isOn: boolean): void => (isOn ? write("away", true) : remove("away")),
  };
}

export function noteName(sessionId: string, pid: number): string {
  return `${sessionId}.${pid}.note`;
}

export function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
