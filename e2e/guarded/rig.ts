// Guarded conversations whose agent is a puppet, so that a test makes each call itself.

import { chmodSync, existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { snakeCase } from "../../server/features/guarded/definitions/tool-file.ts";
import type { Card } from "../../shared/cards/cards.ts";
import type { NewConversation } from "../../shared/conversations/commands.ts";
import { choose } from "../rigs/api-client.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { type RelayOptions, startRelay } from "../rigs/relay.ts";
import { writeFiles as write } from "../workspace/rig.ts";

export type Files = Record<string, string>;
export type Guarded = Awaited<ReturnType<typeof startGuarded>>;
export type Agent = Awaited<ReturnType<Guarded["begin"]>>;

export interface Outcome {
  text: string;
  isError: boolean;
  /** Every card that the call raised. */
  cards: Card[];
}

export const SECRET = "hunter2-do-not-show";

export function writeFiles(folder: string, files: Files): void {
  write(folder, files);
  for (const [name, text] of Object.entries(files)) {
    if (text.startsWith("#!")) chmodSync(join(folder, name), 0o755);
  }
}

export function git(cwd: string, ...args: string[]): string {
  const env = { PATH: "/usr/local/bin:/usr/bin:/bin", GIT_CONFIG_GLOBAL: "/dev/null" };
  const { exitCode, stdout, stderr } = Bun.spawnSync(["git", ...args], { cwd, env });
  if (exitCode !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
  return stdout.toString().trim();
}

/** Makes a repository in which all of `files` are committed, ignored or not. */
export function commitProject(folder: string, files: Files): void {
  writeFiles(folder, files);
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "config", "user.name", "Owner");
  git(folder, "config", "user.email", "owner@example.net");
  git(folder, "add", "--force", ".");
  git(folder, "commit", "--quiet", "--allow-empty", "--message=Begin");
}

/** A tool that runs a fixed shell script, which stands for any program. */
export function scriptTool(name: string, script: string, more: object = {}, handler: object = {}): Files {
  const file = {
    schema: { type: "function", function: { name, description: `Runs ${name}.` } },
    writes: "none",
    ...more,
    handler: { type: "exec", bin: "sh", args: ["-c", script], ...handler },
  };
  return { [`tools/${snakeCase(name)}.json`]: JSON.stringify(file) };
}

export const EVERYTHING: Files = {
  "loops/driver.json": JSON.stringify({ extends: "driver", toolWhitelist: ["*"] }),
};

export async function startGuarded({ config, ...options }: RelayOptions = {}) {
  const puppet = await createPuppet();
  const harness = { command: puppet.providers.puppet.command, env: { HARNESS_MODEL: "none" } };
  const relay = await startRelay({
    ...options,
    config: { providers: { ...puppet.providers, harness }, ...config },
  });

  /** The puppet's next turn, in the conversation with this id. */
  async function takeOver(id: string, folder: string) {
    const turn = await puppet.nextTurn();
    const mcp = await turn.tools();

    function send(tool: string, input: Record<string, unknown> = {}) {
      return mcp
        .call(tool, input)
        .then(({ content, isError = false }) => ({ text: content[0]?.text ?? "", isError }));
    }

    /** Answers its cards with these effects in turn, and denies any further one. */
    async function call(
      tool: string,
      input: Record<string, unknown> = {},
      ...effects: string[]
    ): Promise<Outcome> {
      const result = send(tool, input);
      const cards: Card[] = [];
      while (Bun.peek.status(result) === "pending") {
        const card = (await relay.cards()).find(({ conversationId }) => conversationId === id);
        if (card) await relay.answer(card, choose(card, effects[cards.push(card) - 1] ?? "deny"));
        else await Promise.race([result, Bun.sleep(15)]);
      }
      return { ...(await result), cards };
    }

    const path = (name: string): string => join(folder, name);
    return {
      id,
      folder,
      turn,
      send,
      call,
      path,
      card: () => relay.untilCard(id),
      offered: async () => (await mcp.client.listTools()).tools.map(({ name }) => name),
      listed: async () => (await mcp.client.listTools()).tools,
      read: (name: string) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : undefined),
      write: (files: Files) => writeFiles(folder, files),
      git: (...args: string[]) => git(folder, ...args),
      log: async () => (await relay.api("GET /api/tools/calls", { query: { conversationId: id } })).calls,
    };
  }

  /** A new guarded conversation in a new repository, in its first turn. */
  async function begin(files: Files = {}, more: Partial<NewConversation> = {}) {
    const cwd = more.cwd ?? mkdtempSync(join(relay.userHome, "repo-"));
    if (!more.cwd) commitProject(cwd, files);
    const { id } = await relay.createConversation("harness", { ...more, cwd });
    await relay.send(id, "Go");
    return takeOver(id, cwd);
  }

  async function close(): Promise<void> {
    await relay.close();
    await puppet.close();
  }

  const define = (...sets: Files[]): void => writeFiles(relay.home, Object.assign({}, ...sets));
  return { relay, puppet, begin, takeOver, define, close, [Symbol.asyncDispose]: close };
}

export function effectsOf(card: Card | undefined): unknown[] | undefined {
  return card?.choices.map(({ effect }) => effect);
}

/** The real harness, on a scripted model. */
export function harnessOn(modelUrl: string, env: Record<string, string> = {}) {
  const endpoint = { HARNESS_BASE_URL: modelUrl, HARNESS_API_KEY: "dummy-key", HARNESS_MODEL: "scripted" };
  return { harness: { env: { ...endpoint, ...env } } };
}
