// Lists a repository's branches, and names new ones.
import type { Branch } from "../../../shared/features/worktrees.ts";

export interface KnownBranch extends Branch {
  commit: string;
  /** Such as `origin/fix`, if there is no local branch of the name. */
  remote?: string;
}

const NAME_CHARACTERS = 40;

export const LIST_BRANCHES = [
  "for-each-ref",
  "--sort=-committerdate",
  "--format=%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)%00",
  "refs/heads",
  "refs/remotes",
];

/** Reads what `LIST_BRANCHES` printed. Of several with one name the local one counts, or else origin's. */
export function parseBranches(output: string): KnownBranch[] {
  const all = output.split("\0\n").flatMap((line): KnownBranch[] => {
    const [ref = "", commit = "", alias, checkedOutAt] = line.split("\0");
    const [, remote, name] = /^refs\/(?:heads|remotes\/([^/]+))\/(.+)$/s.exec(ref) ?? [];
    if (!name || alias) return [];
    return [{ name, commit, checkedOutAt: checkedOutAt || undefined, remote: remote && `${remote}/${name}` }];
  });
  const rank = ({ remote }: KnownBranch): number => (remote ? (remote.startsWith("origin/") ? 1 : 2) : 0);
  return [...Map.groupBy(all, ({ name }) => name).values()].flatMap((same) =>
    same.sort((a, b) => rank(a) - rank(b)).slice(0, 1),
  );
}

/** Words in any script, joined by hyphens. The result suits a branch and a folder, and may be empty. */
export function slugOf(title: string): string {
  const words = title
    .normalize("NFC")
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  const characters = [...(words?.join("-") ?? "")];
  if (characters.length <= NAME_CHARACTERS) return characters.join("");
  return characters
    .slice(0, NAME_CHARACTERS)
    .join("")
    .replace(/-[^-]*$/, "");
}

/** Git keeps branches as files, so `fix` rules out `fix/cents`, and on some disks `Fix` too. */
export function clashes(one: string, other: string): boolean {
  const [a, b] = [`${one.toLowerCase()}/`, `${other.toLowerCase()}/`];
  return a.startsWith(b) || b.startsWith(a);
}

export function unusedName(wanted: string, taken: string[]): string {
  const others = [...taken, "HEAD"];
  // No number would free `fix/cents` from `fix`.
  const isBelowOther = others.some((other) => wanted.toLowerCase().startsWith(`${other.toLowerCase()}/`));
  const stem = isBelowOther ? wanted.replaceAll("/", "-") : wanted;
  for (let number = 1; ; number += 1) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!others.some((other) => clashes(name, other))) return name;
  }
}
