import { existsSync } from "node:fs";
import { join } from "node:path";
import type { RepositoryFacts } from "../../../shared/features/worktrees.ts";
import { createGit } from "../../platform/git/git.ts";
import { branchOf, projectOf, repositoryTopOf, workingTreeOf } from "../../platform/git/project.ts";
import { LIST_BRANCHES, parseBranches } from "./branches.ts";
import type { WorktreeDeps } from "./deps.ts";
import { NO_COMMITS } from "./planning.ts";

const LISTED_BRANCHES = 500;

/** For each language, its lockfiles and their commands. The first that is there counts. */
const INSTALLERS: Record<string, string>[] = [
  {
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "package-lock.json": "npm ci",
    "deno.lock": "deno install",
  },
  {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm sync",
    "Pipfile.lock": "pipenv sync",
  },
  { "Cargo.lock": "cargo fetch" },
  { "go.sum": "go mod download" },
  { "Gemfile.lock": "bundle install" },
  { "composer.lock": "composer install" },
  { "mix.lock": "mix deps.get" },
];

export async function readRepository(
  { table, conversations }: WorktreeDeps,
  cwd: string,
): Promise<RepositoryFacts> {
  const top = repositoryTopOf(cwd);
  if (!top) return { repository: false };
  const git = createGit(top);
  const [listed, head] = await Promise.all([
    git.text(LIST_BRANCHES),
    git.line("rev-parse", "--verify", "--quiet", "HEAD"),
  ]);
  const project = projectOf(top);
  return {
    repository: true,
    project,
    branch: branchOf(top),
    branches: parseBranches(listed)
      .slice(0, LISTED_BRANCHES)
      .map(({ name, checkedOutAt }) => ({ name, checkedOutAt })),
    obstacle: head ? undefined : NO_COMMITS,
    usedBy: conversations.read
      .recordsUnder(top)
      .filter((each) => !each.archived && workingTreeOf(each.cwd) === top)
      .map(({ id, title }) => ({ id, title })),
    setup: table.setupOf(project),
    suggestedSetup: suggestSetup(top),
  };
}

function suggestSetup(top: string): string | undefined {
  const commands = INSTALLERS.flatMap(
    (language) => Object.entries(language).find(([lockfile]) => existsSync(join(top, lockfile)))?.[1] ?? [],
  );
  return commands.join(" && ") || undefined;
}
