// Fills a worktree's submodules. Each is cloned from the owner's own copy where there is one, which needs no network
// and has the commits that were never pushed.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { GitSetting } from "../../../platform/git/git.ts";
import { inertGit } from "../sync-git.ts";
import type { Site } from "./site.ts";
import { readIndex, SUBMODULE } from "./survey.ts";

const LOCAL_ONLY = { GIT_ALLOW_PROTOCOL: "file" };

/** `originals` are the working trees that may have the same submodules. */
export function fillSubmodules(site: Site, top: string, originals: string[]): void {
  if (!existsSync(join(top, ".gitmodules"))) return;
  const git = inertGit(top);
  const index = readIndex(git);
  const declared = git.ask(
    "config",
    "-z",
    "--file",
    ".gitmodules",
    "--get-regexp",
    "^submodule\\..*\\.path$",
  );
  for (const [, name = "", path = ""] of declared?.matchAll(/submodule\.([^\n]*)\.path\n([^\0]*)\0/g) ?? []) {
    const entry = index.get(path);
    const folder = join(top, path);
    if (entry?.mode !== SUBMODULE || !existsSync(folder)) continue;
    const copies = originals.map((each) => join(each, path)).filter((each) => existsSync(join(each, ".git")));
    // After a kill between clone and checkout, git would take the empty submodule for a finished one.
    if (readdirSync(folder).join() === ".git") rmSync(join(folder, ".git"));
    if (readdirSync(folder).length === 0) {
      console.log(`Setting up the submodule ${path}`);
      const copy = copies.find((each) => inertGit(each).commitOf(entry.id));
      if (copy) cloneCopy(site, top, { name, path, copy });
      else if (site.report.isTrusted) site.writer(top).text("submodule", "update", "--init", "--", path);
      else
        site.report.notices.push(
          `The submodule ${path} was not fetched, as an agent may have chosen its address.`,
        );
    }
    fillSubmodules(site, folder, copies);
  }
}

function cloneCopy(
  site: Site,
  top: string,
  { name, path, copy }: { name: string; path: string; copy: string },
): void {
  const folder = join(top, path);
  const settings: GitSetting[] = [
    [`submodule.${name}.url`, copy],
    [`submodule.${name}.active`, "true"],
  ];
  inertGit(top).text("submodule", "init", "--", path);
  inertGit(top, LOCAL_ONLY, settings).text("submodule", "update", "--checkout", "--no-fetch", "--", path);
  const git = inertGit(folder, LOCAL_ONLY);
  const address = inertGit(copy).ask("remote", "get-url", "origin");
  if (address) {
    git.text(
      "fetch",
      "--quiet",
      "--prune",
      "--no-tags",
      "--",
      copy,
      "+refs/remotes/origin/*:refs/remotes/origin/*",
    );
    git.text("config", "--", "remote.origin.url", address);
  }
  // The checkout above ran no filter, so files such as those in LFS are still placeholders.
  const filtered = inertGit(folder, { GIT_LITERAL_PATHSPECS: "0" }).names(
    "ls-files",
    "-z",
    ":(attr:filter=lfs)",
  );
  if (!site.report.isTrusted || filtered.length === 0) return;
  for (const each of filtered) rmSync(join(folder, each), { force: true });
  site.writer(folder).text("checkout-index", "--all", "--index", "--quiet", "--force");
}
