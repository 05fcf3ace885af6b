// Reads a remote's address, and knows the page on which each kind of host opens a pull request. Pure.

/** It holds no part of a login that the address had. */
export interface HostedRepository {
  /** Where its pages are, such as `https://github.com`. */
  origin: string;
  /** Such as `owner/shop`. */
  path: string;
}

export interface BranchPair {
  /** The repository of the base, and the one that the branch is pushed to. They differ for a fork. */
  into: HostedRepository;
  from: HostedRepository;
  base: string;
  branch: string;
}

/** The names that people give github.com in their SSH config, to use several accounts. */
const GITHUB_ALIAS = /^(.+\.)?github\.com(-[^.]+)?$|^github(-[^.]+)?$/;

/** Undefined for a folder, or a server that is unlikely to have pages. */
export function hostedAt(address: string): HostedRepository | undefined {
  const url = URL.parse(address.includes("://") ? address : address.replace(/^([^/]+?):\/?/, "ssh://$1/"));
  if (!url || !/^(https?|ssh|git)(\+ssh)?:$/.test(url.protocol)) return undefined;
  const path = url.pathname.replace(/^\/+|(\.git)?\/*$/g, "");
  if (!path.includes("/")) return undefined;
  const host = url.hostname.toLowerCase();
  if (GITHUB_ALIAS.test(host)) return { origin: "https://github.com", path };
  if (url.protocol.startsWith("http")) return { origin: url.origin, path };
  if (host === "ssh.dev.azure.com")
    return { origin: "https://dev.azure.com", path: path.replace(/^v3\/(.+)\//, "$1/_git/") };
  const isPlainServer = !/\.[a-z]/.test(host) || /^(~|(home|srv|var|opt|Users|mnt)\/)/.test(path);
  return isPlainServer ? undefined : { origin: `https://${host.replace(/^(alt)?ssh\./, "")}`, path };
}

export function hostOf({ origin }: HostedRepository): string {
  return new URL(origin).host;
}

export function ownerOf({ path }: HostedRepository): string {
  return path.split("/")[0] ?? "";
}

/** The branch as the base's repository knows it. */
export function headName({ into, from, branch }: BranchPair): string {
  return into.path === from.path ? branch : `${ownerOf(from)}:${branch}`;
}

/** An unknown host gets the form that GitHub, Gitea and Forgejo share. */
export function requestPageOf(pair: BranchPair): string {
  const { into, from, base, branch } = pair;
  const page = ({ origin, path }: HostedRepository, rest: string, query: Record<string, string>): string =>
    `${origin}/${path}/${rest}?${new URLSearchParams(query)}`;
  const host = hostOf(into);
  if (host.includes("gitlab") || (into.path.split("/").length > 2 && !into.path.includes("/_git/"))) {
    const query = { "merge_request[source_branch]": branch, "merge_request[target_branch]": base };
    return page(from, "-/merge_requests/new", query);
  }
  if (host === "bitbucket.org") return page(from, "pull-requests/new", { source: branch, dest: base });
  if (into.path.includes("/_git/"))
    return page(into, "pullrequestcreate", { sourceRef: branch, targetRef: base });
  const range = [base, headName(pair)].map((name) => name.replace(/[^/:]+/g, encodeURIComponent));
  return page(into, `compare/${range.join("...")}`, { expand: "1" });
}
