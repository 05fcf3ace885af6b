import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { commitAll, git, writeFiles } from "../workspace/rig.ts";

export type UndoRig = Awaited<ReturnType<typeof startInRepository>>;

/** A relay, and a conversation in a repository that has these files committed. */
export async function startInRepository(
  files: Record<string, string | Buffer> = { "a.txt": "one\n" },
  options = {},
) {
  const rig = await startPuppetRelay(options);
  const { relay, puppet } = rig;
  const path = (name: string) => join(relay.folder, name);
  const write = (more: Record<string, string | Buffer>) => writeFiles(relay.folder, more);
  write(files);
  commitAll(relay.folder);
  const { id } = await relay.createConversation("puppet");

  /** A whole turn, in which `work` plays the agent. Gives its message's id. */
  async function turn(work: () => unknown, text = "Go", conversationId = id): Promise<string> {
    const message = await relay.send(conversationId, text);
    const playing = await puppet.nextTurn();
    await work();
    playing.say(`Done: ${text}`);
    playing.end();
    await relay.untilState(conversationId, "idle");
    return message.id;
  }

  const post = (action: string, body: object, conversationId = id) =>
    relay.request("POST", `/api/conversations/${conversationId}/${action}`, {
      id: crypto.randomUUID(),
      ...body,
    });

  return {
    ...rig,
    id,
    path,
    write,
    turn,
    post,
    read: (name: string) => readFileSync(path(name), "utf8"),
    /** Commits a submodule that has the file `c.txt`. */
    addSubmodule(name: string) {
      const library = join(relay.userHome, "library");
      writeFiles(library, { "c.txt": "c\n" });
      commitAll(library);
      git(relay.folder, "-c", "protocol.file.allow=always", "submodule", "add", library, name);
      git(relay.folder, "commit", "-m", "Add a submodule");
    },
    tree: () => readTree(relay.folder),
    git: (...args: string[]) => git(relay.folder, ...args),
    preview: (messageId: string, conversationId = id) =>
      relay.api("GET /api/conversations/:id/undo", { params: { id: conversationId }, query: { messageId } }),
    /** Gives the undo's id. Throws if it is refused. */
    undo: async (messageId: string, more = {}): Promise<string> =>
      (
        await relay.api("POST /api/conversations/:id/undo", {
          params: { id },
          body: { id: crypto.randomUUID(), messageId, ...more },
        })
      ).id,
  };
}

/** Each file's mode and bytes, and each link's target, by path. Names and bytes are read as Latin-1. */
export function readTree(folder: string, prefix = ""): Record<string, string> {
  const tree = {};
  for (const entry of readdirSync(Buffer.from(join(folder, prefix), "latin1"), "buffer")) {
    const name = prefix + Buffer.from(entry).toString("latin1");
    const path = Buffer.from(join(folder, name), "latin1");
    const stats = lstatSync(path);
    if (name === ".git" || name.endsWith("/.git")) continue;
    if (stats.isDirectory()) Object.assign(tree, readTree(folder, `${name}/`));
    else if (stats.isSymbolicLink()) tree[name] = `link to ${readlinkSync(path)}`;
    else tree[name] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(path, "latin1")}`;
  }
  return tree;
}
