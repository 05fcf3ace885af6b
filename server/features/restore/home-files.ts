// The owner's files beside the database, which a full backup takes along.
import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A link among the owner's settings leads to their own files. One that an agent or a provider made is left out. */
const PARTS = [
  { pattern: "config.json", followSymlinks: true },
  { pattern: "{tools,loops}/**", followSymlinks: true },
  { pattern: "{uploads,providers}/**", followSymlinks: false },
];

/** Removes nothing. A file that it writes over is first copied into `replaced`. */
export function copyHomeFiles(from: string, to: string, replaced?: string): void {
  for (const { pattern, followSymlinks } of PARTS) {
    for (const name of new Bun.Glob(pattern).scanSync({ cwd: from, dot: true, followSymlinks })) {
      const [source, target] = [join(from, name), join(to, name)];
      if (replaced && existsSync(target)) {
        if (readFileSync(target).equals(readFileSync(source))) continue;
        copy(target, join(replaced, name));
      }
      copy(source, target);
    }
  }
}

function copy(source: string, target: string): void {
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  copyFileSync(source, target);
}
