// Sets the scene for a call: the project, what is out of reach, and the conversation's own scratch folder.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SandboxStatus } from "../../shared/toolbox.ts";
import type { Home } from "../config/home.ts";
import type { Store } from "../store/store.ts";
import { realPathOf } from "../workspace/confine.ts";
import { checkFolder } from "../workspace/folders.ts";
import { topmost } from "./commands/sandbox.ts";
import type { Catalog } from "./definitions/catalog.ts";
import type { GateNeeds } from "./gate.ts";
import { memoryOf } from "./memory.ts";
import { openProject } from "./paths/project.ts";
import { ignoredNow } from "./paths/walk.ts";
import { mayCall } from "./rights.ts";

export interface Scenes {
  set: GateNeeds["setScene"];
  /** Removes a conversation's caches. */
  clear(conversationId: string): void;
  /** Removes the copies that an earlier relay left. */
  recover(): void;
}

interface Needs {
  home: Home;
  store: Store;
  catalog: Catalog;
  sandbox(): Promise<SandboxStatus>;
}

export function createScenes({ home, store, catalog, sandbox }: Needs): Scenes {
  const scratches = join(home.root, "sandbox");
  const remove = (path: string): void => rmSync(path, { recursive: true, force: true });

  function forbidden(): string[] {
    const places = [home.root, home.sockets, home.config, home.agents, ...catalog.places()];
    // `/proc` holds the environment and memory of the relay and its agents.
    return ["/proc", ...topmost(places.flatMap((path) => [path, realPathOf(path) ?? path]))];
  }

  return {
    async set(conversationId, rights) {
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
      const attachments = join(home.root, "uploads", conversationId);
      return {
        project,
        memory,
        attachments,
        sandbox: await sandbox(),
        scratch: join(scratches, conversationId),
      };
    },
    clear: (conversationId) => remove(join(scratches, conversationId)),
    recover() {
      for (const id of existsSync(scratches) ? readdirSync(scratches) : []) {
        const copies = readdirSync(join(scratches, id)).filter((name) => name.startsWith("copy-"));
        for (const name of copies) remove(join(scratches, id, name));
      }
    },
  };
}
