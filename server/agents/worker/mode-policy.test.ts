import { expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { modes } from "../../../shared/conversations/modes.ts";
import { readCommand } from "../shell/read-command.ts";
import { decide } from "./mode-policy.ts";
import { realPaths } from "./real-paths.ts";

const place = { cwd: "/app", isInProject: () => false, exists: () => false };
const rule = (facts) => decide(facts, {}).decision;
const edit = (...paths) => ({ kind: "edit", paths });
const run = (command) => ({ kind: "execute", command: readCommand(command, place), paths: [] });

test.each([
  // In the order ask, plan, agent, autopilot.
  ["an edit inside", edit("/.work/app/src/a.ts"), "ask deny allow allow"],
  ["an edit to a dot-file", edit("/.work/app/.env"), "ask deny ask allow"],
  ["an edit under a dot-folder", edit("/.work/app/src/.git/hooks/pre-commit"), "ask deny ask allow"],
  ["an edit outside", edit("/etc/hosts"), "ask deny ask allow"],
  ["an edit in a folder with a longer name", edit("/.work/app2/a.ts"), "ask deny ask allow"],
  ["an edit inside and outside at once", edit("/.work/app/a.ts", "/etc/hosts"), "ask deny ask allow"],
  ["an edit to unknown files", edit(), "ask deny ask allow"],
  ["a deletion inside", { kind: "delete", paths: ["/.work/app/a.ts"] }, "ask deny ask allow"],
  ["a command", run("bun test"), "ask deny ask allow"],
  ["a command that looks", run("git log -3"), "ask ask ask allow"],
  ["a command that looks, then writes", run("ls > list"), "ask deny ask allow"],
  ["a command that only begins like one that looks", run("lsof"), "ask deny ask allow"],
  ["a read", { kind: "read", paths: ["/etc/hosts"] }, "ask ask ask allow"],
  ["an unknown tool", { kind: "other", paths: [] }, "ask deny ask allow"],
  ["the agent's own housekeeping", { kind: "own", paths: [] }, "allow allow allow allow"],
])("%s", (_name, action, rulings) => {
  expect(modes.map((mode) => rule({ mode, folder: "/.work/app", ...action })).join(" ")).toBe(rulings);
});

const inPlanMode = (command) => rule({ mode: "plan", folder: "/app", ...run(command) });

test.each([
  "find . -name '*.ts' -o -type d",
  'grep -rn "a\\|b; c" src',
  "rg --pretty 'exec$' src/*.ts",
  "git diff --stat HEAD~2 -- src",
  "git log --oneline",
  "tree -L 2",
  "ls *",
  "git log | head -5 && git status",
])("plan mode asks about %s", (command) => expect(inPlanMode(command)).toBe("ask"));

test.each([
  "find . -delete",
  "find . -exec rm {} +",
  "find . -execdir rm '{}' ';'",
  "find . -okdir rm '{}' +",
  "find . -fprint list",
  "find . -fprintf list %p",
  "find . -fls list",
  "find . '-delete'",
  'find . -del""ete',
  "find . -del\\ete",
  "find . -{delete,print}",
  "find . -delet?",
  "find . ''*",
  "find .\t-delete",
  "find . $'-delete'",
  "find . '-delete",
  "rg --pre ./run x",
  "rg --pre=./run x",
  "rg --hostname-bin=./run x",
  "git diff --output=list",
  "git log --outp list",
  "git show --ext-diff",
  "git -c core.pager=./run log",
  "git stash",
  "tree -o list",
  "tree -ao list",
  "tree -R -H .",
  'cat "$(rm a)"',
  "ls\nrm a",
  "ls *(e:rm:)",
  "PAGER=./run git log",
  "constructor",
])("plan mode refuses %j", (command) => expect(inPlanMode(command)).toBe("deny"));

test("paths are judged by where a write would land", () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "beckon-")));
  using _cleanUp = { [Symbol.dispose]: () => rmSync(root, { recursive: true }) };
  const folder = join(root, "app");
  mkdirSync(folder);
  symlinkSync(root, join(folder, "out"));
  symlinkSync(join(root, "missing"), join(folder, "dangling"));

  expect(realPaths(folder, ["new/a.ts", "out/new/b.ts"])).toEqual([
    join(folder, "new/a.ts"),
    join(root, "new/b.ts"),
  ]);
  for (const uncertain of ["dangling", "out/../a.ts", "~/a.ts"]) {
    expect(realPaths(folder, ["a.ts", uncertain])).toEqual([]);
  }
});
