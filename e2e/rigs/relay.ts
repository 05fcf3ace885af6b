// Runs a real relay process with a built environment and a scratch HOME, and ends all that it started.

import { Database } from "bun:sqlite";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { callRelay } from "../../server/cli/control.ts";
import { jobFolder } from "../../server/features/jobs/job-folder.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { UNHANDLED } from "../../server/platform/config/log-files.ts";
import { endProcessTree, type ProcessTree } from "../../server/platform/processes/process-tree.ts";
import { type ApiClient, createApiClient } from "./api-client.ts";
import { cacheBuild, restoreBuild } from "./builds.ts";
import { freePort } from "./ports.ts";
import { until } from "./until.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
export const BECKON = [
  process.execPath,
  "--no-env-file",
  "--config=/dev/null",
  join(ROOT, "server/cli/main.ts"),
];

/** Stand-ins for the programs that keep a host awake, so that no test holds a real lock. */
const KEEP_AWAKE = join(ROOT, "e2e", "hosting", "stand-ins", "keep-awake");

/** Shared by every scratch HOME. Without it, each worker and agent would transpile its libraries again. */
const TRANSPILED = join(ROOT, ".cache", "transpiled");

export interface RelayOptions {
  /** Written to `config.json`. */
  config?: object;
  /** Linked as the home's `agents` folder. */
  agents?: string;
  env?: Record<string, string>;
  /** In place of this checkout's `beckon`. */
  command?: string[];
  /** Passes on what `beckon` writes to its standard error. */
  showsErrors?: boolean;
}

export type Scratch = ReturnType<typeof createScratch>;
export type TestRelay = Awaited<ReturnType<typeof startRelay>>;

/** A scratch HOME with a project folder, and a way to run `beckon` there. No relay runs yet. */
export function createScratch(options: RelayOptions = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "beckon-")));
  const userHome = join(root, "home");
  const home = join(userHome, ".beckon");
  const folder = join(userHome, "project");
  const bunCache = join(userHome, ".bun", "install", "cache");
  for (const path of [home, folder, bunCache, TRANSPILED]) mkdirSync(path, { recursive: true });
  // Workers and agents inherit no variable that could name the folder, so it is linked where Bun looks by default.
  symlinkSync(TRANSPILED, join(bunCache, "@t@"));
  if (options.config) writeFileSync(join(home, "config.json"), JSON.stringify(options.config));
  if (options.agents) symlinkSync(options.agents, join(home, "agents"));

  const env: Record<string, string> = {
    PATH: `${KEEP_AWAKE}:${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${join(root, "no-bus")}`,
    HOME: userHome,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    DO_NOT_TRACK: "1",
    BUN_RUNTIME_TRANSPILER_CACHE_PATH: TRANSPILED,
    BECKON_HOME: home,
    BECKON_PORT: String(freePort()),
    ...options.env,
  };
  const children = new Set<Bun.Subprocess>();

  /** Starts `beckon` in the project folder. `output` grows as it prints. */
  function spawn(args: string[], extraEnv: Record<string, string> = {}) {
    const command = [...(options.command ?? BECKON), ...args];
    const child = Bun.spawn(command, {
      cwd: folder,
      env: { ...env, ...extraEnv },
      stdio: ["pipe", "pipe", "pipe"],
    });
    children.add(child);
    const output = { stdout: "", stderr: "" };
    const reading = (["stdout", "stderr"] as const).map(async (name) => {
      for await (const text of child[name].pipeThrough(new TextDecoderStream())) {
        output[name] += text;
        if (options.showsErrors && name === "stderr") process.stderr.write(text);
      }
    });
    const done = Promise.all([child.exited, ...reading]).then(([code]) => ({ code, ...output }));
    return { child, output, done };
  }

  /** Reads the relay's database from outside. */
  function query<Row>(sql: string, ...values: string[]): Row[] {
    using db = new Database(join(home, "beckon.db"));
    db.run("PRAGMA busy_timeout = 5000");
    using statement = db.prepare<Row, string[]>(sql);
    return statement.all(...values);
  }

  function workers(): (ProcessTree & { conversationId: string })[] {
    return query<{ conversation_id: string; process_tree: string }>(
      "SELECT * FROM workers WHERE process_tree NOT NULL",
    ).map((row) => ({ ...JSON.parse(row.process_tree), conversationId: row.conversation_id }));
  }

  /** The runners of all jobs that have started, living or not. */
  function jobs(): (ProcessTree & { jobId: string })[] {
    const folders = join(home, "jobs");
    return (existsSync(folders) ? readdirSync(folders) : []).flatMap((jobId) => {
      const tree = jobFolder(join(folders, jobId)).runner();
      return tree ? { ...tree, jobId } : [];
    });
  }

  /** Fails if the relay left a failure unhandled, which a test would not notice otherwise. */
  async function close(): Promise<void> {
    for (const child of children) child.kill("SIGKILL");
    await Promise.all([...children].map((child) => child.exited));
    const logs = existsSync(join(home, "logs")) ? readdirSync(join(home, "logs")) : [];
    if (logs.some((name) => name.startsWith("worker-")))
      for (const worker of workers()) endProcessTree(worker);
    for (const job of jobs()) endProcessTree(job);
    const log = logs.includes("relay.log") ? readFileSync(join(home, "logs", "relay.log"), "utf8") : "";
    for (const path of [openHome(home).sockets, root])
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    if (log.includes(UNHANDLED)) throw new Error(log.slice(log.indexOf(UNHANDLED)));
  }

  const run = (...args: string[]) => spawn(args).done;
  return {
    root,
    userHome,
    home,
    folder,
    env,
    spawn,
    run,
    query,
    workers,
    jobs,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** `await using relay = await startRelay()`, or call `close`. */
export async function startRelay(options: RelayOptions = {}) {
  const scratch = createScratch(options);
  let running: ReturnType<Scratch["spawn"]>;

  /** Starts it again on the same home and port. */
  async function start(): Promise<string> {
    running = scratch.spawn(["start"]);
    const { output, child, done } = running;
    const url = await until(async () => {
      if (child.exitCode !== null || child.signalCode)
        throw new Error(`The relay exited: ${(await done).stderr}`);
      return /listening on (http:\/\/[^\s,]+)/.exec(output.stdout)?.[1];
    }, "the relay to listen");
    scratch.env.BECKON_PORT = new URL(url).port;
    return url;
  }

  function kill(signal: NodeJS.Signals = "SIGKILL") {
    running.child.kill(signal);
    return running.done;
  }

  async function printed(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await scratch.run(...args);
    if (code !== 0) throw new Error(`beckon ${args.join(" ")} failed: ${stderr}`);
    return stdout.trim();
  }

  const createToken = (role: "owner" | "agent", name: string) =>
    printed("token", "create", "--role", role, "--name", name);

  try {
    restoreBuild(scratch.home);
    const url = await start();
    cacheBuild(scratch.home);
    const { token } = await callRelay(openHome(scratch.env.BECKON_HOME), "POST /api/tokens", {
      body: { role: "owner", name: "Test script", cwd: scratch.folder },
    });
    const client: ApiClient = createApiClient(url, token, scratch.folder);
    return {
      ...scratch,
      ...client,
      url,
      token,
      start,
      kill,
      createToken,
      restart: () => kill().then(start),
      pid: () => running.child.pid,
      /** What the present process has printed. */
      output: () => running.output,
      link: async (): Promise<{ url: string; code: string }> => JSON.parse(await printed("link", "--json")),
    };
  } catch (error) {
    await scratch.close();
    throw error;
  }
}
