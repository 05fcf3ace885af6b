import { appendFileSync, linkSync, mkdirSync, mkdtempDisposableSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startGuarded } from "../guarded/rig.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import { compareWaits, longestWait } from "./longest-wait.ts";

const SMALL = 100;
const FOLDERS = 5000;
const EDITED_FILES = 5;
/** Enough that Changes shows their folder as one entry, which it must look into the index for. */
const UNTRACKED_FILES = 300;
const nameOf = (index: number) => `packages/${index % 10}/src/${index % FOLDERS}/${index}.ts`;

export async function largeRepository(): Promise<void> {
  using root = mkdtempDisposableSync(join(realpathSync(tmpdir()), "beckon-bench-"));
  const [large, small] = [join(root.path, "large"), join(root.path, "small")];
  await makeRepository(large, 100_000);
  await makeRepository(small, SMALL);
  await compareWaits(
    3,
    () => measure(large),
    () => measure(small),
    "in 100 files",
  );
}

/** Its files are hard links to a few, which are far quicker to make. Those that are edited are not. */
async function makeRepository(top: string, size: number): Promise<void> {
  const filesOf = (length: number, name: (index: number) => string) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [name(index), `export const a = ${index};\n`]));
  writeFiles(top, { ...filesOf(SMALL, nameOf), ".gitignore": "*.log\nnode_modules\n", "debug.log": "" });
  for (let index = SMALL; index < size; index++) {
    const path = join(top, nameOf(index));
    if (index < FOLDERS) mkdirSync(dirname(path));
    linkSync(join(top, nameOf(EDITED_FILES + (index % (SMALL - EDITED_FILES)))), path);
  }
  // Git reads again any file that is as new as its index, to the second.
  await Bun.sleep(1100);
  for (const command of ["init", "add --all", "-c gc.auto=0 commit --quiet -m Begin"])
    git(top, ...command.split(" "));
  writeFiles(
    top,
    filesOf(UNTRACKED_FILES, (index) => `generated/${index}.ts`),
  );
}

/** Each time with a new relay, which knows nothing of the repository. */
async function measure(cwd: string): Promise<Record<string, number>> {
  await using rig = await startGuarded();
  const { relay, puppet } = rig;
  const { id } = await relay.createConversation("puppet", { cwd });
  const checkpoint = await longestWait(relay, async () => {
    await relay.send(id, "Edit some files");
    const turn = await puppet.nextTurn();
    for (let index = 0; index < EDITED_FILES; index++)
      appendFileSync(join(cwd, nameOf(index)), "// Edited\n");
    turn.end();
    await relay.untilState(id, "idle");
  });
  // The turn would otherwise be indexed a second later, which falls within Changes only where that takes so long.
  await relay.api("GET /api/search", { query: { q: "files" } });
  const changes = await longestWait(relay, async () => {
    for (const scope of ["uncommitted", "turn", "branch"]) {
      const { files } = await relay.api("GET /api/conversations/:id/changes", {
        params: { id },
        query: { scope },
      });
      if (files.length < EDITED_FILES)
        throw new Error(`Changes lists only ${files.length} files as ${scope}`);
    }
  });
  const agent = await rig.begin({}, { cwd });
  const guarded = await longestWait(relay, async () => {
    const { isError, text } = await agent.send("readFile", { path: nameOf(0) });
    if (isError) throw new Error(text);
  });
  return {
    "during the first guarded call, in 100,000 files": guarded,
    "during a first turn's two checkpoints, in 100,000 files": checkpoint,
    "during Changes in each scope, in 100,000 files": changes,
  };
}
