// Opens and merges a pull request. Each asks GitHub first what is there, so doing it again does no harm.
import { createGitHub } from "../github.ts";
import { fetching, push } from "./branch.ts";
import { Failure, type StepOf } from "./order.ts";
import type { OwnersGit } from "./owners-git.ts";

export async function openPullRequest(git: OwnersGit, step: StepOf<"open">): Promise<void> {
  const { remote, pair, title, body, page, isPushed } = step;
  if (!isPushed) await push(git, { remote, branch: pair.branch });
  if (page) return console.log(`${page.reason}\n${page.url}`);
  const github = createGitHub(pair.into, git.folder);
  const open = (await github.find(pair)).find(({ isOpen }) => isOpen);
  console.log(
    open ? `It is open already, as #${open.number}.` : `Opened ${await github.open(pair, title, body)}`,
  );
}

export async function mergePullRequest(git: OwnersGit, step: StepOf<"merge_request">): Promise<void> {
  const { pair, head, method, base } = step;
  const github = createGitHub(pair.into, git.folder);
  const all = await github.find(pair);
  const found = all.find(({ isOpen }) => isOpen) ?? all.find((each) => each.head === head);
  if (!found) throw new Failure("owner", `${pair.branch} has no open pull request. Open one first.`);
  const { number, state, obstacle, methods, base: into, head: itsHead } = await github.read(found.number);

  if (state === "merged") return console.log(`#${number} is merged already.`);
  if (state !== "open") {
    const remedy = state === "draft" ? "is a draft. Mark it as ready" : "was closed. Reopen it";
    throw new Failure("owner", `#${number} ${remedy} on GitHub first.`);
  }
  if (itsHead !== head)
    throw new Failure(
      "update",
      `#${number} has commits that you have not seen here. Update, and review them.`,
    );
  if (obstacle === "conflicts")
    throw new Failure("update", `#${number} conflicts with ${into}. Update first.`);
  await github.merge(number, head, method ?? methods[0] ?? "merge");
  console.log(`Merged #${number} into ${into}.`);
  // Only so that Changes knows. If this fails, the next update fetches it.
  if (base.remote) git.ask(...fetching(base.remote, [into]));
}
