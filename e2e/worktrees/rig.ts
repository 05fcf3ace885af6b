// A relay with a puppet, and real repositories in its scratch HOME.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import type { NewConversation } from "../../shared/conversations/commands.ts";
import type { Worktree, WorktreeState } from "../../shared/features/worktrees.ts";
import { until } from "../rigs/until.ts";
import { startTeam } from "../teamwork/rig.ts";
import { commitAll, git, writeFiles as write } from "../workspace/rig.ts";

export type Rig = Awaited<ReturnType<typeof startRig>>;

export { write };

export const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
export const line = (folder: string, ...args: string[]) => git(folder, ...args).trim();

export function commit(folder: string, files: Record<string, string | Buffer>): string {
  write(folder, files);
  git(folder, "add", "--all");
  git(folder, "commit", "--message=More");
  return line(folder, "rev-parse", "HEAD");
}

export function addSubmodule(folder: string, address: string, path: string): void {
  const allow = ["-c", "protocol.file.allow=always"];
  git(folder, ...allow, "submodule", "add", address, path);
  git(folder, ...allow, "submodule", "update", "--init", "--recursive");
  git(folder, "commit", "--message=Add a submodule");
}

/** Every name with its mode and its bytes, and what git says of them. */
export function snapshot(folder: string) {
  const files: Record<string, string> = {};
  function walk(within: string): void {
    for (const name of readdirSync(join(folder, within)).filter((each) => each !== ".git")) {
      const path = join(folder, within, name);
      const stats = lstatSync(path);
      const content = stats.isSymbolicLink()
        ? readlinkSync(path)
        : stats.isFile() && Bun.hash(readFileSync(path));
      files[join(within, name)] = `${stats.mode.toString(8)} ${content}`;
      if (stats.isDirectory()) walk(join(within, name));
    }
  }
  walk("");
  const status = git(folder, "status", "--porcelain=2", "--branch", "--ignored");
  return { files, status, index: git(folder, "ls-files", "--stage", "-v") };
}

export async function startRig(config: Record<string, unknown> = {}) {
  const team = await startTeam(config);
  const { relay, turnWith, texts } = team;
  const list = async (): Promise<Worktree[]> => (await relay.api("GET /api/worktrees")).worktrees;
  const find = async (id: string) => (await list()).find((each) => each.id === id);

  function repository(name: string, files: Record<string, string | Buffer> = { "a.txt": "one\n" }): string {
    const folder = join(relay.userHome, name);
    write(folder, files);
    commitAll(folder);
    return folder;
  }

  const create = (cwd: string, more: Partial<NewConversation> = {}) =>
    relay.createConversation("puppet", { cwd, worktree: true, title: "Task", ...more });

  /** With `undefined`, until it has nothing on disk. */
  async function untilState(id: string, state: WorktreeState | undefined): Promise<Worktree | undefined> {
    await until(async () => (await find(id))?.state === state, `the worktree to be ${state}`).catch(
      async (error) => {
        throw new Error(`${error.message}: ${JSON.stringify([await find(id), await relay.items(id)])}`);
      },
    );
    return find(id);
  }

  async function ready(cwd: string, more: Partial<NewConversation> = {}) {
    const conversation = await create(cwd, more);
    await untilState(conversation.id, "ready");
    return conversation;
  }

  /** Sends a message, and ends its turn as soon as it has reached the agent. */
  async function say(id: string, text: string = crypto.randomUUID()) {
    await relay.send(id, text);
    const turn = await turnWith(text);
    turn.end();
    await relay.untilState(id, "idle");
    return turn;
  }

  const archive = (id: string, archived = true) =>
    relay.api("PATCH /api/conversations/:id", { params: { id }, body: { archived } });

  return {
    ...team,
    root: `${relay.home}-worktrees`,
    list,
    repository,
    create,
    ready,
    untilState,
    say,
    archive,
    async putAway(id: string, state: WorktreeState | "gone" = "kept") {
      await archive(id);
      return untilState(id, state === "gone" ? undefined : state);
    },
    async bringBack(id: string) {
      await archive(id, false);
      await untilState(id, "ready");
    },
    async fork(id: string) {
      const body = { id: crypto.randomUUID(), worktree: true };
      await relay.api("POST /api/conversations/:id/fork", { params: { id }, body });
      await untilState(body.id, "ready");
      return relay.conversation(body.id);
    },
    remove: (id: string) => relay.api("DELETE /api/conversations/:id", { params: { id } }),
    /** Once Beckon has forgotten all of the project's worktrees. */
    async branchesLeft(project: string): Promise<string[]> {
      await until(() => relay.query(`SELECT id FROM worktrees WHERE project = '${project}'`).length === 0);
      return line(project, "branch", "--format=%(refname:short)").split("\n");
    },
    setSetup: (project: string, command: string) =>
      relay.api("PUT /api/project/setup", { body: { project, command } }),
    notices: async (id: string) => (await texts(id, "notice")).join("\n"),
    lastJob: async (id: string) => (await relay.items(id)).findLast(({ kind }) => kind === "job")?.id ?? "",
    untilGone: (path: string) => until(() => !existsSync(path), `${path} to go`),
  };
}
