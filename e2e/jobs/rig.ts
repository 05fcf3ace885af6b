import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "../../shared/features/jobs.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { commitAll, git, writeFiles } from "../workspace/rig.ts";

/** A shell command that waits until `openGate` is called. */
export const AT_GATE = 'until [ -e "$HOME/gate" ]; do sleep 0.02; done';

export function openGate(relay: TestRelay): void {
  writeFileSync(join(relay.userHome, "gate"), "");
}

/** A repository with one commit, in the scratch HOME. */
export function makeRepository(relay: TestRelay, name: string, files: Record<string, string> = {}): string {
  const folder = join(relay.userHome, name);
  writeFiles(folder, { "README.md": "A shop\n", ...files });
  commitAll(folder);
  return folder;
}

export function setGitConfig(relay: TestRelay, key: string, value: string): void {
  git(relay.userHome, "config", "--file", join(relay.userHome, ".gitconfig"), key, value);
}

/** Makes the owner's git run `script` in place of ssh, and then serve the address's path from this machine. */
export function standInForSsh(relay: TestRelay, script: string): void {
  const path = join(relay.userHome, "ssh-stand-in");
  writeFileSync(path, `#!/bin/sh\n${script}\nexec sh -c "$2"\n`, { mode: 0o755 });
  setGitConfig(relay, "core.sshCommand", path);
  setGitConfig(relay, "ssh.variant", "simple");
}

/** An empty folder for new projects. */
export function makeParent(relay: TestRelay) {
  const parent = join(relay.userHome, `code-${crypto.randomUUID().slice(0, 8)}`);
  mkdirSync(parent);
  return { parent, contents: (): string[] => readdirSync(parent) };
}

export function jobsOf(relay: TestRelay) {
  const read = (id: string): Promise<Job> => relay.api("GET /api/jobs/:id", { params: { id } });
  const when = (id: string, fits: (job: Job) => boolean): Promise<Job> =>
    until(async () => {
      const job = await read(id);
      return fits(job) && job;
    }, fits.toString());

  /** Runs a shell command as the set-up of a new worktree. */
  async function setUp(project: string, command: string, title?: string) {
    await relay.api("PUT /api/project/setup", { body: { project, command } });
    const conversation = await relay.createConversation("puppet", { cwd: project, worktree: true, title });
    const isSetup = ({ kind, text }: { kind: string; text: string }) =>
      kind === "job" && text.startsWith("Set up");
    const item = await until(
      async () => (await relay.items(conversation.id)).find(isSetup),
      "the set-up job",
    );
    return { id: item.id as string, conversationId: conversation.id as string };
  }

  async function startProject(body: { parent: string; name?: string; clone?: string; id?: string }) {
    const { id = crypto.randomUUID() } = body;
    const { folder } = await relay.api("POST /api/folders", { body: { ...body, id } });
    return { id, folder: folder as string };
  }

  /** Runs a command as `!command` does, and gives its job's id. */
  async function run(
    conversationId: string,
    command: string,
    more: { replaces?: string } = {},
  ): Promise<string> {
    const body = { id: crypto.randomUUID(), command, ...more };
    await relay.api("POST /api/conversations/:id/jobs", { params: { id: conversationId }, body });
    return body.id;
  }

  return {
    run,
    when,
    read,
    setUp,
    startProject,
    ended: (id: string) => when(id, ({ state }) => state !== "running"),
    printed: (id: string, text: string) => when(id, ({ output }) => output.includes(text)),
    stop: (id: string): Promise<Job> => relay.api("POST /api/jobs/:id/stop", { params: { id } }),
    runner: (id: string) => until(() => relay.jobs().find(({ jobId }) => jobId === id), "the job's runner"),
  };
}
