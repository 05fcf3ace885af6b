// Where a branch stands against its base and its remote. It reads only refs and settings, so it fetches nothing
// and runs nothing that the repository names.
import { findBranchPoint, type WorktreeBase } from "../../platform/git/branch-base.ts";
import type { Git } from "../../platform/git/git.ts";
import { type BranchPair, type HostedRepository, hostedAt } from "./hosts.ts";

export interface Base {
  name: string;
  /** The remote that has it, or would. */
  remote?: string;
  /** The refs that an update takes its commits from. */
  refs: string[];
}

export interface Position {
  branch?: string;
  head?: string;
  /** Where the branch is pushed to, always under its own name. */
  remote?: string;
  /** Whether that remote had the branch at the last fetch or push. */
  isPublished: boolean;
  base?: Base;
  /** Set if the base is on a host that has pull requests. Without one, a merge is local. */
  hosted?: BranchPair;
}

export type Counts = Record<"ahead" | "behind" | "unpushed" | "incoming", number>;

type Settings = Map<string, string>;

export const trackingRef = (remote: string, branch: string): string => `refs/remotes/${remote}/${branch}`;

export async function readPosition(git: Git, chosen?: WorktreeBase): Promise<Position> {
  const [ref, head, config] = await Promise.all([
    git.line("symbolic-ref", "--quiet", "HEAD"),
    git.commitOf("HEAD"),
    git.config(),
  ]);
  const branch = ref?.replace("refs/heads/", "");
  if (!branch || !head) return { branch, head, isPublished: false };

  const settings: Settings = new Map(config);
  const remotes = [...settings.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const firstRemote = (...names: (string | undefined)[]): string | undefined =>
    names.find((name) => name !== undefined && remotes.includes(name));
  const keys = [`branch.${branch}.pushremote`, "remote.pushdefault", `branch.${branch}.remote`];
  const remote = firstRemote(...keys.map((key) => settings.get(key)), "origin", remotes[0]);
  const isPublished = remote !== undefined && (await git.commitOf(trackingRef(remote, branch))) !== undefined;
  const position = { branch, head, remote, isPublished };

  const found = await findBase(git, remotes, chosen);
  if (!found || found.name === branch) return position;
  const { name } = found;
  const baseRemote = firstRemote(found.remote, settings.get(`branch.${name}.remote`), remote);
  const [into, from] = await Promise.all(
    [baseRemote, remote].map((each) => hostOfRemote(git, settings, each)),
  );
  const hosted = into && from && { into, from, base: name, branch };
  const candidates = [...(baseRemote ? [trackingRef(baseRemote, name)] : []), `refs/heads/${name}`];
  const tips = await Promise.all(candidates.map((each) => git.commitOf(each)));
  // A pull request is measured against the host's base. Commits that only the local one has do not belong in it.
  const refs = candidates.filter((_, index) => tips[index]).slice(0, hosted ? 1 : 2);
  return { ...position, base: { name, remote: baseRemote, refs }, hosted };
}

export async function countCommits(git: Git, position: Position): Promise<Counts> {
  const { head, branch, remote, isPublished, base } = position;
  const count = async (of: string[], not: string[]): Promise<number> =>
    head && of.length > 0 ? Number(await git.line("rev-list", "--count", ...of, "--not", ...not, "--")) : 0;
  const pushed = remote && branch && isPublished ? [trackingRef(remote, branch)] : [];
  const [ahead, behind, unpushed, incoming] = await Promise.all([
    count(base ? ["HEAD"] : [], base?.refs ?? []),
    count(base?.refs ?? [], ["HEAD"]),
    count(remote ? ["HEAD"] : [], isPublished ? pushed : (base?.refs.slice(0, 1) ?? [`--remotes=${remote}`])),
    count(pushed, ["HEAD"]),
  ]);
  return { ahead, behind, unpushed, incoming };
}

/** Whether HEAD has that commit. False if the repository has never seen it. */
export async function headHas(git: Git, commit: string): Promise<boolean> {
  const known = await git.commitOf(commit);
  return known !== undefined && (await git.line("merge-base", known, "HEAD")) === known;
}

/** A worktree that was made from a tag or a commit has no branch to go back to, so the usual base stands in. */
async function findBase(
  git: Git,
  remotes: string[],
  chosen?: WorktreeBase,
): Promise<{ name: string; remote?: string } | undefined> {
  const ref = (await findBranchPoint(git, chosen))?.ref;
  const asked = ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options"];
  const full = (ref && (await git.line(...asked, ref))) ?? "";
  if (full.startsWith("refs/heads/")) return { name: full.slice("refs/heads/".length) };
  const remote = remotes.find((each) => full.startsWith(trackingRef(each, "")));
  if (remote) return { name: full.slice(trackingRef(remote, "").length), remote };
  return chosen && findBase(git, remotes);
}

/** The address as it is written, or else as `url.*.insteadOf` rewrites it. */
async function hostOfRemote(
  git: Git,
  settings: Settings,
  remote?: string,
): Promise<HostedRepository | undefined> {
  if (!remote) return undefined;
  const written = hostedAt(settings.get(`remote.${remote}.url`) ?? "");
  return written ?? hostedAt((await git.line("ls-remote", "--get-url", "--", remote)) ?? "");
}
