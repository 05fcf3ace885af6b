// The rule to offer for a command: the narrowest that is still useful. When in doubt, that is the exact command.
import { covers, programName } from "../../../shared/approvals/matching.ts";
import { type Pattern, readPattern, writePattern } from "../../../shared/approvals/patterns.ts";
import type { Target, Word } from "../../../shared/approvals/subject.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { SHELLS, WRAPPERS } from "./reach.ts";

const list = (names: string): string[] => names.trim().split(/\s+/);
const under = (prefix: string, names: string): string[] => list(names).map((name) => `${prefix} ${name}`);

/** Checkers and builders, which take files and no subcommand. */
const PROJECT_TOOLS =
  "tsc eslint prettier jest vitest mocha pytest mypy pyright black flake8 rspec rubocop phpunit";
/** These get a wildcard only when they are used inside the project. */
const FILE_TOOLS = list("ls cat head tail wc grep rg diff stat file du mkdir touch");

/** Each of these may be followed by anything. */
const OPEN_PREFIXES = [
  ...list(`${PROJECT_TOOLS} echo printf pwd which date sleep gofmt`),
  ...["npx", "bunx", "uv run", "poetry run", "bundle exec"].flatMap((runner) => under(runner, PROJECT_TOOLS)),
  ...under("git", "status diff log show blame add commit mv ls-files rev-parse"),
  ...["git checkout -b", "git switch -c", "git stash list", "npx playwright test"],
  ...["gh pr", "gh issue", "gh run"].flatMap((noun) => under(noun, "list view status diff checks")),
  ...["docker", "docker compose"].flatMap((program) => under(program, "ps logs images")),
];

/** With other arguments, one of these could run anything, destroy work, or act on another machine. */
const EXACT_PROGRAMS = [
  ...SHELLS,
  ...WRAPPERS,
  ...FILE_TOOLS,
  ...list(`
    eval source export alias trap set su pkexec ssh tmux screen open xdg-open osascript pwsh powershell busybox
    node nodejs tsx ts-node python pypy ruby perl php lua java julia Rscript awk gawk sed vi vim
    rm rmdir unlink shred mv cp ln tee dd truncate install patch tar unzip chmod chown chgrp mount mkfs
    kill pkill killall crontab systemctl launchctl service reboot shutdown apt apt-get dnf brew
    curl wget nc socat scp sftp rsync psql mysql sqlite redis-cli mongosh
    git gh glab hg svn jj docker podman kubectl helm terraform aws gcloud az fly vercel heroku beckon`),
];

/** A subcommand or script with one of these in its name. */
const RISKY_NAME =
  /push|publish|deploy|release|upload|destroy|delete|remove|install|reset|clean|prune|drop|migrate|login|token|config|^(rm|i|add|get|x|dlx|exec|eval|run|run-script|shell|create|init|link|update|upgrade)$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;
const SCRIPT_RUNNERS = list("npm pnpm yarn bun");

/** Undefined if no pattern can say it, as for a command of several lines. */
export function suggestPattern(words: Word[]): string | undefined {
  const length = openLength(words);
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
  const [program = "", subcommand = "", script = ""] = words.map((word) =>
    typeof word === "string" ? word : "",
  );
  const prefix = OPEN_PREFIXES.map(list).find((names) => names.every((name, index) => name === words[index]));
  if (prefix) return prefix.length;
  if (FILE_TOOLS.includes(program) && !words.some(mayLeaveProject)) return 1;
  // A version may follow the name, as in `python3.12`.
  const name = programName(program).toLowerCase();
  if (EXACT_PROGRAMS.some((each) => [name, name.replace(/[\d.]+$/, "")].includes(each.toLowerCase())))
    return undefined;
  const runsScript = SCRIPT_RUNNERS.includes(name) && subcommand === "run";
  const last = runsScript ? script : subcommand;
  if (!SUBCOMMAND.test(last) || RISKY_NAME.test(last)) return undefined;
  return runsScript ? 3 : 2;
}

function mayLeaveProject(word: Word): boolean {
  return /^[/~]|\.\./.test(typeof word === "string" ? word : word.glob);
}
