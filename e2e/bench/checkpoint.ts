import { appendFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createBlobs } from "../../server/features/checkpoints/blobs.ts";
import { takeSnapshot } from "../../server/features/checkpoints/snapshot.ts";
import { changesSince } from "../../server/features/checkpoints/turn-changes.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import { compare, report, timed } from "./figures.ts";

const FILES = 30_000;
const nameOf = (index: number) => `packages/${index % 10}/${index % 300}/${index}.ts`;

export async function checkpoint(): Promise<void> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "beckon-bench-")));
  const top = join(root, "project");
  const files = Array.from({ length: FILES }, (_, index) => [
    nameOf(index),
    `export const a = ${index};\n`.repeat(20),
  ]);
  writeFiles(top, Object.fromEntries(files));
  // Git reads again any file that is as new as its index, to the second.
  await Bun.sleep(1100);
  for (const command of ["init", "add --all", "-c gc.auto=0 commit --quiet -m Begin", "gc --quiet"])
    git(top, ...command.split(" "));
  for (let index = 0; index < 20; index++) appendFileSync(join(top, nameOf(index)), "// Not committed\n");

  const blobs = createBlobs(join(root, "blobs"));
  const look = (cache: string) => ({
    top,
    blobs,
    cache: join(root, cache),
    home: join(root, "home"),
    signal: new AbortController().signal,
  });
  const status = () => timed(async () => git(top, "status"));
  let edited = 100;
  const figures = {
    "A repository's first checkpoint": () => timed(() => takeSnapshot(look(crypto.randomUUID()))),
    "The checkpoint at a turn's start": () => timed(() => takeSnapshot(look("cache"))),
    "The checkpoint at the end of a turn that edits 5 files": async () => {
      const start = await takeSnapshot(look("cache"));
      for (const last = edited + 5; edited < last; edited++)
        appendFileSync(join(top, nameOf(edited)), "// Edited\n");
      return timed(() => changesSince(look("cache"), start));
    },
  };
  for (const [what, measure] of Object.entries(figures)) {
    const [value, baseline] = await compare(21, measure, status);
    report({
      what: `${what}, among 30,000 files`,
      value,
      unit: "ms",
      baseline,
      against: "`git status`",
      target: { mostTimes: 2 },
    });
  }
  rmSync(root, { recursive: true });
}
