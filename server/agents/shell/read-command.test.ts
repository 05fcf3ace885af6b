import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { findDenial } from "../../../shared/approvals/matching.ts";
import { rulingOn } from "../../core/approvals/standing.ts";
import { isInside } from "../../platform/files/confine.ts";
import { readCommand } from "./read-command.ts";

const read = (command) =>
  readCommand(command, {
    cwd: "/shop",
    isInProject: (path) => isInside("/shop", path),
    exists: (path) => !path.startsWith("/api"),
  });

function passes(command, patterns = ["bun test *"]) {
  const standing = { mode: "agent", allowRules: patterns.map((pattern) => ({ pattern })), denyRules: [] };
  return rulingOn({ action: { subject: read(command) } }, standing)?.decision === "allow";
}

test.each([
  "bun test",
  "bun test cart --bail src/*.test.ts",
  `"bun" 'test' "a; b" 'c $(d)' e\\ f`,
  "cd src && bun test 2>&1 | tail -20",
  "cd /shop/a && bun test && cd ../b && bun test",
  "(cd src; bun test) 2>/dev/null",
  "bun test |& grep -iE 'fail|error' -A 3 | sort -u | head -n 5 | wc -l",
  "bun test | tail -n +5 | cut -d: -f1 | tr -d ' ' | uniq -c | cat -n",
  "bun test a || bun test b; time bun test c\nbun test d # e; rm f",
])("`bun test *` covers %j", (command) => expect(passes(command)).toBe(true));

test.each([
  ...[
    "bun testify",
    "bun run test",
    "bun",
    "./bun test",
    "bun --preload ./x.ts test",
    "sudo bun test",
    "b?n test",
  ],
  ...[
    "bun test; rm a",
    "bun test && rm a",
    "bun test || rm a",
    "bun test | sh",
    "bun test\nrm a",
    "bun test\rrm a",
  ],
  ...[
    "bun test $(rm a)",
    "bun test `rm a`",
    'bun test "$HOME"',
    "bun test <(rm a)",
    "bun test {a,b}",
    "bun test $=x",
  ],
  ...[
    "A=1 bun test",
    "A=1; bun test",
    "bun test &",
    "bun test & bun test",
    "bun test 'open",
    "bun test )",
    "",
  ],
  ...["bun test > a", "bun test >> a", "bun test &> a", "bun test >& a", "bun test < a", "{ bun test; } > a"],
  ...["bun test <<E\nx\nE", "bun test <<< x", "if bun test; then bun test; fi", "f() { bun test; }"],
  ...["cd /etc && bun test", "cd .. && bun test", "cd && bun test", "cd - && bun test", "cd ~ && bun test"],
  ...["cd a; cd .. && bun test", "cd a || cd b && cd .. && bun test", "(cd a) && cd .. && bun test"],
  ...["! cd a && cd .. && bun test", "cd a | cat && cd .. && bun test"],
  ...["tail a", "bun test && tail a", "bun test | tail a", "bun test | tail -n -5 a", "bun test | cat - a"],
  ...["bun test | grep x a", "bun test | grep -r x", "bun test | grep -f a", "bun test | grep -e x a"],
  ...[
    "bun test | grep a -e x",
    "bun test | grep *",
    "bun test | grep -- x a",
    "bun test | wc --files0-from=a",
  ],
  ...[
    "bun test | sort -o a",
    "bun test | sort --compress-program=sh",
    "bun test | uniq - a",
    "bun test | tee a",
  ],
  "bun test $\\\nHOME",
  `bun test ${"x".repeat(100_000)}`,
])("`bun test *` does not cover case %#", (command) =>
  expect([command, passes(command)]).toEqual([command, false]),
);

test.each([
  ["rm -rf dist", "rm -rf dist", true],
  ["rm -rf dist", "rm -rf dist src", false],
  ["rm -rf dist/*", "rm -rf dist/*", true],
  ["rm -rf dist/*", "rm -rf dist/a", true],
  ["rm -rf dist/*", "rm -rf dist/../src", false],
  ["rm -rf dist/*", "rm -rf dist/..", false],
  ["rm '*'", "rm *", false],
  ["rm '~'", "rm ~", false],
  ["cat *", "cat src/a.ts /shop/b.ts src/*.ts", true],
  ["cat *", "cat /etc/hosts", false],
  ["cat *", "cat ~/.ssh/id", false],
  ["cat *", "cd src && cat ../../*", false],
  ["cat /etc/hosts", "cat /etc/hosts", true],
  ["grep *", "grep -rn /api/users src", true],
  ["grep *", "grep -f/etc/hosts src", false],
  ["rg *", "rg --pre ./run a", false],
  ["git diff *", "git diff --output=/etc/hosts", false],
  ["npm run test:* *", "npm run test:unit", true],
])("%s covers %s: %p", (pattern, command, expected) => expect(passes(command, [pattern])).toBe(expected));

const suggestionsFor = (command) => read(command).parts.map(({ suggestion }) => suggestion);

test.each([
  ["bun test cart", "bun test *"],
  ["npm run lint -- --fix", "npm run lint *"],
  ["pnpm build", "pnpm build *"],
  ["cargo test --all", "cargo test *"],
  ["git commit -m 'Fix it'", "git commit *"],
  ["gh pr view 3", "gh pr view *"],
  ["npx tsc --noEmit", "npx tsc *"],
  ["pytest tests", "pytest *"],
  ["mkdir -p src/new", "mkdir *"],
  ["cat /shop/a.ts", "cat *"],
  [".venv/bin/pytest a.py", ".venv/bin/pytest *"],
  ["python -m pytest a.py", "python -m pytest *"],
  ["pnpm --filter web test a", "pnpm --filter web test *"],
  ["yarn workspace web test a", "yarn workspace web test *"],
  ["deno task test a", "deno task test *"],
  ["make covers V=1", "make covers *"],
])("%s is offered as %s", (command, pattern) => expect(suggestionsFor(command)).toEqual([pattern]));

test.each([
  ...[
    "bash run",
    "/bin/sh -c ls",
    "python3.12 manage",
    "node main",
    "bun main.ts",
    "bun run main.ts",
    "deno run x",
  ],
  ...["sudo make all", "env make all", "xargs rm", "npx anything", "npm exec x", "bun x y", "go run main"],
  ...[
    "rm -rf dist",
    "rm dist/*",
    "mv a b",
    "sed -i s/a/b/ c",
    "find . -name a",
    "curl example.com",
    "cat /etc/hosts",
  ],
  ...["git push origin main", "git reset --hard", "git -C app status", "git checkout main", "gh pr merge 3"],
  ...[
    "npm publish",
    "npm install left-pad",
    "npm run deploy",
    "docker run alpine",
    "./run.sh --fast",
    "make",
  ],
  ...[
    "printf done",
    "prisma db pull",
    "rimraf build",
    "cross-env npm test",
    "yarn node a",
    "rails runner a",
    "tofu apply",
    "npm exec build",
  ],
])("%s is offered only as itself", (command) => expect(suggestionsFor(command)).toEqual([command]));

test.each(["rm *", "python -c 'a\nb'", `rm ${"x".repeat(300)}`, "rm '\u202ea'"])(
  "no rule is offered for case %#",
  (command) => expect(suggestionsFor(command)).toEqual([undefined]),
);

function denial(pattern, command) {
  const found = findDenial([{ pattern }], read(command));
  return found ? (found.isCertain ? "denied" : "asked") : "passed";
}

test.each([
  ...[
    "git push",
    "/usr/bin/git push origin",
    "git -C app -c a=b push",
    "g'i't pu\\sh",
    "bun test && git push | cat",
  ],
  ...[
    "echo $(git push)",
    "A=`git push` ls",
    "for a in b; do git push; done",
    "A=1 git push > out &",
    "git push )",
  ],
  ...[
    "sudo -u me env A=1 git push",
    "timeout 5 git push",
    "bash -lc 'cd a; git push'",
    `sudo sh -c "eval git push"`,
  ],
  "cat <<E\n$(git push)\nE",
])("denying `git push *` refuses %j", (command) => expect(denial("git push *", command)).toBe("denied"));

test.each([
  ["git push *", "git stash push", "passed"],
  ["git push *", "git commit -m push", "passed"],
  ["git push *", 'git commit -m "$(date)"', "passed"],
  ["git push *", "echo git push", "passed"],
  ["git push *", "cat <<'E'\ngit push\nE", "passed"],
  ["git push *", "$GIT push", "asked"],
  ["git push *", "git $verb", "asked"],
  ["git push *", "echo git push | sh", "asked"],
  ["git push *", "echo 'open", "asked"],
  ["git push", "git push origin", "denied"],
  ["git push --force *", "git push origin main --force", "denied"],
  ["git push --force *", "git push origin main", "passed"],
  ["rm -rf *", "rm -f -r a", "denied"],
  ["rm -rf *", "rm -vfr a", "denied"],
  ["rm -rf *", "rm -f a", "passed"],
  ["rm -rf *", "rm --recursive --force a", "denied"],
  ["rm *", "find . -name '*.log' -exec rm {} +", "denied"],
  ["rm *", "ls | xargs -n1 grep rm", "passed"],
  ["rm *", "sudo docker rm a", "passed"],
  ["curl *", "command -v curl", "passed"],
  ["curl *", "find . -name curl", "passed"],
  ["git push --force *", "git push -f", "denied"],
  ["git push *", "git --no-pager stash push", "asked"],
  ["git push *", "bash -euo pipefail <<E\ngit push\nE", "asked"],
  ["git push *", "env A=$b make && bun test $c && bash run.sh", "passed"],
  ["git push *", `env ${"eval env ".repeat(5000)}x`, "asked"],
  ["prisma migrate reset", "pnpm dlx prisma@latest migrate reset", "denied"],
  ["pip install *", "python3 -m pip install a", "denied"],
  ["npm install *", "npm i a", "denied"],
  ["cat .env", "cat package.json ./.env", "denied"],
  ["cat .env", "cat .env.example", "passed"],
  ["rm *.db", "rm b.txt a.db", "denied"],
  ["rm -rf /", "rm -rf /*", "denied"],
  ["rm -rf /", "rm -rf /tmp/a", "passed"],
  ["git push --force*", "git push --force origin", "denied"],
  ["git push --force", "git push --force-with-lease", "denied"],
  ["git push --force", "git push --follow-tags", "passed"],
  ["host:example.com:8080", "curl example.com", "asked"],
  ["host:example.com", "curl example.com/a", "denied"],
  ["host:example.com", "git commit -m 'See https://example.com'", "asked"],
  ["npm run deploy:* *", "npm run deploy:eu", "denied"],
  ["host:example.com", "curl -s 'https://me@EXAMPLE.com/a'", "denied"],
])("a deny rule, case %#", (pattern, command, expected) =>
  expect([command, denial(pattern, command)]).toEqual([command, expected]),
);

const SEEDED = { seed: 14, numRuns: 2000 };
const covered = fc.constantFrom(
  "bun test",
  "bun test 'a b' 2>&1",
  "cd src && bun test",
  "bun test | tail -3",
);
const stranger = fc.constantFrom("evil", "evil a", "'ev'il", "./bun test", "bun run x", "tail a", "cd /");
const JOINS = [
  ...[";", " && ", "||", " | ", "|&", " & ", "\n", " \\\n;", " #x\n"].flatMap((sign) => [
    (a, b) => `${a}${sign}${b}`,
    (a, b) => `${b}${sign}${a}`,
  ]),
  ...[
    "$(%)",
    '"$(%)"',
    "`%`",
    "<(%)",
    ">(%)",
    `\${a:-$(%)}`,
    "$(( $(%) ))",
    "<<<$(%)",
    "<<E\n$(%)\nE\n:",
  ].map((form) => (a, b) => `${a} ${form.replace("%", () => ` ${b}`)}`),
  (a, b) => `( ${a}; ${b} )`,
  (a, b) => `{ ${b}; } && ${a}`,
  (a, b) => `if ${a}; then ${b}; fi`,
];
const joinedTo = (core) =>
  fc
    .tuple(core, fc.array(fc.tuple(fc.constantFrom(...JOINS), covered), { minLength: 1, maxLength: 3 }))
    .map(([first, layers]) => layers.reduce((inner, [joinWith, outer]) => joinWith(outer, inner), first));

test("nothing joined to a covered command passes on its strength", async () => {
  await fc.assert(
    fc.asyncProperty(joinedTo(stranger), (command) => !passes(command)),
    SEEDED,
  );
});

test("a denied command is never passed, whatever it is joined to", async () => {
  const denied = joinedTo(fc.constantFrom("evil", "'ev'il a", "sudo /bin/evil"));
  await fc.assert(
    fc.asyncProperty(denied, (command) => denial("evil *", command) !== "passed"),
    SEEDED,
  );
});

const root = mkdtempSync(join(tmpdir(), "beckon-"));
afterAll(() => rmSync(root, { recursive: true }));

test("whatever passes, bash itself runs nothing else for it and writes no file", async () => {
  const pieces = [
    ..."'\"\\;&|<>(){}$`#!*~=\n ",
    " ",
    " ",
    " evil",
    "evil ",
    " bun test ",
    "2>&1",
    "$(",
    "a",
    "\\\n",
  ];
  const tails = await fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 9, size: "max" }), {
    seed: 14,
    numRuns: 20_000,
  });
  const passing = [...new Set(tails.map((tail) => `bun test ${tail.join("")}`))].filter((each) =>
    passes(each),
  );
  const tricky = passing.filter((command) => /evil/.test(command) && /[;&|<>`(\n]/.test(command));
  expect(tricky.length).toBeGreaterThan(100);

  const [work, log] = [join(root, "work"), join(root, "log")];
  mkdirSync(work);
  writeFileSync(log, "");
  const script = `
    bun() { [ "$1" = test ] || echo "$each" >> ${log}; }
    evil() { echo "$each" >> ${log}; }
    command_not_found_handle() { evil; }
    for each in "$@"; do eval "$each"; done; wait`;
  Bun.spawnSync(["/bin/bash", "-c", script, "bash", ...tricky], { cwd: work, env: { PATH: work } });
  expect(readFileSync(log, "utf8")).toBe("");
  expect(readdirSync(work)).toEqual([]);
});
