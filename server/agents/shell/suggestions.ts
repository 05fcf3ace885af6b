// The rule to offer for a command: the narrowest that is still useful. When in doubt, that is the exact command.
import { covers, programName } from "../../../shared/approvals/matching.ts";
import { type Pattern, readPattern, writePattern } from "../../../shared/approvals/patterns.ts";
import type { Target, Word } from "../../../shared/approvals/subject.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { SHELLS, WRAPPERS } from "./reach.ts";
import { list } from "./words.ts";

const under = (prefix: string, names: string): string[] => list(names).map((name) => `${prefix} ${name}`);

/** Checkers and builders, which may be followed by anything wherever they are installed. */
const PROJECT_TOOLS =
  "tsc eslint prettier jest vitest mocha pytest unittest mypy pyright black flake8 rspec rubocop phpunit gofmt";
const TOOL_RUNNERS = [
  "npx",
  "bunx",
  "pnpm exec",
  "uv run",
  "poetry run",
  "bundle exec",
  "python -m",
  "python3 -m",
];

/** Each of these may be followed by anything. */
const OPEN_PREFIXES = [
  ...list("echo pwd which date sleep mkdir touch ls cat head tail wc grep rg diff stat du"),
  ...TOOL_RUNNERS.flatMap((runner) => under(runner, `${PROJECT_TOOLS} biome ruff`)),
  ...["git", "git --no-pager"].flatMap((git) => under(git, "status diff log show blame ls-files rev-parse")),
  ...under("git", "add commit mv fetch"),
  ...["git checkout -b", "git switch -c", "git stash list", "npx playwright test"],
  ...["gh pr", "gh issue", "gh run"].flatMap((noun) => under(noun, "list view status diff checks")),
  ...["docker", "docker compose"].flatMap((program) => under(program, "ps logs images build")),
].map(list);

/** With other arguments, one of these could run anything, destroy work, or act on another machine. */
const EXACT_PROGRAMS = [
  ...SHELLS,
  ...WRAPPERS,
  ...list(`
    eval source export alias trap set printf su pkexec ssh tmux screen open xdg-open osascript pwsh powershell busybox
    node nodejs tsx ts-node python pypy ruby perl php lua java julia awk gawk sed find vi vim
    rm rmdir rimraf trash unlink shred mv cp ln tee dd truncate install patch tar unzip chmod chown chgrp mount mkfs
    kill pkill killall crontab systemctl launchctl service reboot shutdown apt apt-get dnf brew
    curl wget nc socat scp sftp rsync psql mysql sqlite redis-cli mongosh
    git gh glab hg svn jj docker podman kubectl helm terraform aws gcloud az fly vercel heroku beckon`),
];

/** For any other program, a wildcard follows only one of these, as in `cargo test` or `pnpm --filter web test`. */
const HARMLESS_SUBCOMMAND =
  /^(test|check|lint|build|compile|typecheck|fmt|format|clippy|vet|doc|bench|verify|status|list)$/;
const WORDS_BEFORE_SUBCOMMAND = 4;

/** These run the project's own scripts, which may have any name. */
const SCRIPT_RUNNERS = list("npm pnpm yarn bun make just rake");
const SCRIPT_NAME = /^[a-z][\w:-]*$/i;
/** A script that sounds final, or one of a runner's own commands that does more than run a script. */
const RISKY_NAME = new RegExp(
  "push|publish|deploy|release|upload|destroy|delete|remove|install|reset|clean|prune|drop|migrate|login|token|config|" +
    "^(rm|i|add|x|dlx|exec|eval|run|run-script|shell|node|explore|workspaces?|global|pm|pkg|set|env|create|init|link|up.*)$",
);

/** Undefined if no pattern can say it, as for a command of several lines. */
export function suggestPattern(words: Word[], mustBeExact: boolean): string | undefined {
  const length = mustBeExact ? undefined : openLength(words);
  const pattern = { words: words.slice(0, length), isOpen: length !== undefined };
  return writtenFor(pattern, { words });
}

/** The pattern as text, if that text reads back as the same pattern and covers the target. */
export function writtenFor(pattern: Pattern, target: Target): string | undefined {
  const text = writePattern(pattern);
  try {
    // The exact command `rm *` would read back as a wildcard.
    return Bun.deepEquals(readPattern(text), pattern) && covers(pattern, target) ? text : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** How many of the words a wildcard may follow. Undefined if none should. */
function openLength(words: Word[]): number | undefined {
  const [program = "", ...args] = words.map((word) => (typeof word === "string" ? word : ""));
  const prefix = OPEN_PREFIXES.find((names) => names.every((name, index) => name === words[index]));
  if (prefix) return prefix.length;
  const name = programName(program);
  if (list(PROJECT_TOOLS).includes(name)) return 1;
  if (EXACT_PROGRAMS.includes(name)) return undefined;
  const place = args[0] === "run" ? 1 : 0;
  const script = args[place] ?? "";
  if (SCRIPT_RUNNERS.includes(name) && SCRIPT_NAME.test(script) && !RISKY_NAME.test(script)) return place + 2;
  const subcommand = args.slice(0, WORDS_BEFORE_SUBCOMMAND).findIndex((arg) => HARMLESS_SUBCOMMAND.test(arg));
  const isRisky = args.slice(0, subcommand).some((arg) => arg !== "workspace" && RISKY_NAME.test(arg));
  return subcommand < 0 || isRisky ? undefined : subcommand + 2;
}
