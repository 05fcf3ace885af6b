// Builds what a tool call works with: the project, the paths that are forbidden, the sandbox and a scratch
// folder.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import { realPathOf } from "../../platform/files/confine.ts";
import { checkFolder } from "../../platform/files/folders.ts";
import type { ProcessTree } from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";
import { topmost } from "./commands/sandbox.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { type GuardState, guardStateOf } from "./guard-state.ts";
import { openProject, type Project } from "./paths/project.ts";
import { ignoredNow } from "./paths/walk.ts";
import { type LoopPermissions, mayCall } from "./permissions.ts";

export interface CallContext {
  project: Project;
  sandbox: SandboxStatus;
  /** Beckon's folder for this project's sandbox caches and working copies. It may not exist yet. */
  scratch: string;
  /** The folder of the files that the owner has attached to this conversation. */
  attachments: string;
  state: GuardState;
  /** Aborts when the call is stopped. */
  signal: AbortSignal;
  onSpawn(tree: ProcessTree): void;
}

interface Options {
  home: Home;
  store: Store;
  catalog: Catalog;
  sandbox(): SandboxStatus;
}

const CACHE_KEPT_MS = 14 * 24 * 3600_000;

/** Only logs a failure: a command may have left folders that cannot be removed, and the relay must still start. */
const remove = logged("clearing the sandbox's folder", (path: string) =>
  rmSync(path, { recursive: true, force: true }),
);

export function createCallContexts({ home, store, catalog, sandbox }: Options) {
  const sandboxRoot = join(home.root, "sandbox");

  function forbidden(): string[] {
    const paths = [home.root, home.sockets, home.config, home.agents, ...catalog.definitionPaths()];
    // `/proc` holds the environment and memory of the relay and its agents.
    return ["/proc", ...topmost(paths.flatMap((path) => [path, realPathOf(path) ?? path]))];
  }

  return {
    async open(
      conversationId: string,
      permissions: LoopPermissions,
    ): Promise<Omit<CallContext, "signal" | "onSpawn">> {
      checkFolder(permissions.root);
      const state = guardStateOf(store, conversationId);
      const tools = catalog
        .tools()
        .flatMap(({ value }) => (value && mayCall(permissions, value.name) ? value : []));
      const outputs = [...new Set(tools.flatMap((tool) => tool.outputs))];
      const everIgnored = state.get("ignored");
      const facts = {
        root: permissions.root,
        forbidden: forbidden(),
        outputs,
        everIgnored: everIgnored ?? [],
      };
      const project = await openProject(facts);
      if (!everIgnored && !project.gitProblem) state.set("ignored", await ignoredNow(project));
      const attachments = join(home.uploads, conversationId);
      return {
        project,
        state,
        attachments,
        sandbox: sandbox(),
        scratch: join(sandboxRoot, Bun.SHA256.hash(permissions.root, "hex").slice(0, 16)),
      };
    },
    /**
     * Removes the working copies that an earlier relay left, and the caches of projects that have not been
     * used lately.
     */
    recover(): void {
      const folders = existsSync(sandboxRoot)
        ? readdirSync(sandboxRoot).map((name) => join(sandboxRoot, name))
        : [];
      for (const folder of folders) {
        const paths = readdirSync(folder).map((name) => join(folder, name));
        const isStale = paths.every((path) => statSync(path).mtimeMs < Date.now() - CACHE_KEPT_MS);
        const copies = paths.filter((path) => basename(path).startsWith("copy-"));
        for (const path of isStale ? [folder] : copies) remove(path);
      }
    },
  };
}
