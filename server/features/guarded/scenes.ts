// Sets the scene for a call: the project, what is out of reach, and the project's scratch folder.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import { realPathOf } from "../../platform/files/confine.ts";
import { checkFolder } from "../../platform/files/folders.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Scene } from "./action.ts";
import { topmost } from "./commands/sandbox.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { memoryOf } from "./memory.ts";
import { openProject } from "./paths/project.ts";
import { ignoredNow } from "./paths/walk.ts";
import { mayCall, type Rights } from "./rights.ts";

interface Needs {
  home: Home;
  store: Store;
  catalog: Catalog;
  sandbox(): Promise<SandboxStatus>;
}

const CACHE_KEPT_MS = 14 * 24 * 3600_000;

/** A command may have left folders that cannot be removed, and that must not stop the relay. */
const remove = logged("clearing the sandbox's folder", (path: string) =>
  rmSync(path, { recursive: true, force: true }),
);

export function createScenes({ home, store, catalog, sandbox }: Needs) {
  const scratches = join(home.root, "sandbox");

  function forbidden(): string[] {
    const places = [home.root, home.sockets, home.config, home.agents, ...catalog.places()];
    // `/proc` holds the environment and memory of the relay and its agents.
    return ["/proc", ...topmost(places.flatMap((path) => [path, realPathOf(path) ?? path]))];
  }

  return {
    async set(conversationId: string, rights: Rights): Promise<Omit<Scene, "signal" | "onSpawn">> {
      checkFolder(rights.root);
      const memory = memoryOf(store, conversationId);
      const tools = catalog
        .tools()
        .flatMap(({ value }) => (value && mayCall(rights, value.name) ? value : []));
      const outputs = [...new Set(tools.flatMap((tool) => tool.outputs))];
      const everIgnored = memory.get("ignored");
      const facts = { root: rights.root, forbidden: forbidden(), outputs, everIgnored: everIgnored ?? [] };
      const project = await openProject(facts);
      if (!everIgnored && !project.gitProblem) memory.set("ignored", await ignoredNow(project));
      const attachments = join(home.uploads, conversationId);
      return {
        project,
        memory,
        attachments,
        sandbox: await sandbox(),
        scratch: join(scratches, Bun.SHA256.hash(rights.root, "hex").slice(0, 16)),
      };
    },
    /** Removes the copies that an earlier relay left, and the caches of projects that have lain still. */
    recover(): void {
      const folders = existsSync(scratches)
        ? readdirSync(scratches).map((name) => join(scratches, name))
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
