// Runs the shipped tools on the real toolchains, in the sandbox. It is part of `test:full`, which installs none of
// them: a language is skipped unless its programs are on PATH.

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { homedir } from "node:os";
import { join } from "node:path";
import { FULL_RUN } from "../rigs/full-run.ts";
import { type Files, type Guarded, startGuarded } from "./rig.ts";

/** Without the folder in which `bun run` poses as `node`. */
const PATH = (process.env.PATH ?? "").replaceAll(/[^:]*\/bun-node-[^:]*:/g, "");

/** A tool, what it prints, and the questions on its cards. */
type Run = [tool: string, printed: string, cards: string[]];

const script = (code: string): string => `#!/usr/bin/env node\n${code}\n`;
const tidy = 'require("fs").appendFileSync("a.ts", "// tidy\\n")';
const scripts = {
  test: "echo tested",
  build: "echo 1 > dist/a.js && echo built",
  lint: "eslint",
  format: "prettier",
};

const PROJECTS: [language: string, programs: string[], Files, Run[]][] = [
  [
    "JavaScript",
    ["node", "npm", "tsc"],
    {
      "package.json": JSON.stringify({ scripts }),
      "tsconfig.json": '{"compilerOptions": {"outDir": "dist", "types": []}, "files": ["a.ts"]}',
      "a.ts": "export const a = 1;\n",
      ".gitignore": "node_modules\ndist\n",
      ".npmrc": "; Masked in the sandbox.\n",
      "node_modules/.bin/eslint": script('console.log("linted")'),
      "node_modules/.bin/prettier": script(tidy),
    },
    [
      ["bunBuild", "built", []],
      ["bunLint", "linted", []],
      ["bunFormat", "Edit a.ts: done", ["Edit a.ts?"]],
      ["npmTest", "tested", ["Run npmTest?"]],
      ["npmBuild", "built", ["Run npmBuild?"]],
      ["npmLint", "linted", ["Run npmLint?"]],
      ["npmFormat", "Edit a.ts: done", ["Run npmFormat?", "Edit a.ts?"]],
      ["npxEslint", "linted", ["Run npxEslint?"]],
      ["npxPrettier", "Edit a.ts: done", ["Run npxPrettier?", "Edit a.ts?"]],
      ["tscCheck", "", []],
      ["tscBuild", "", []],
    ],
  ],
  [
    "Go",
    ["go"],
    {
      "go.mod": "module example.test/sum\n\ngo 1.21\n",
      "main.go": "package main\nfunc main(){}\n",
      "main_test.go": 'package main\n\nimport "testing"\n\nfunc TestNothing(t *testing.T) {}\n',
    },
    [
      ["goTest", "ok", []],
      ["goBuild", "", []],
      ["goVet", "", []],
      ["goFormat", "main.go", ["Edit main.go?"]],
    ],
  ],
  [
    "Rust",
    ["cargo", "cargo-clippy", "rustfmt"],
    {
      "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/main.rs": "fn main(){}\n#[test]\nfn nothing() {}\n",
    },
    [
      ["cargoLock", "Create Cargo.lock: done", ["Create Cargo.lock?"]],
      ["cargoTest", "1 passed", []],
      ["cargoBuild", "Finished", []],
      ["cargoClippy", "Finished", []],
      ["cargoFormat", "Edit src/main.rs: done", ["Edit src/main.rs?"]],
    ],
  ],
  [
    "Python",
    ["pytest", "ruff", "pyproject-build"],
    {
      "pyproject.toml":
        '[project]\nname = "total"\nversion = "1"\n[tool.setuptools]\npy-modules = ["total"]\n',
      ".gitignore": "*.egg-info\n",
      "total.py": "ONE=1\n",
      "test_total.py":
        "import unittest\n\n\nclass Total(unittest.TestCase):\n    def test_nothing(self):\n        pass\n",
    },
    [
      ["pytest", "1 passed", []],
      ["pythonUnittest", "Ran 1 test", []],
      ["ruffCheck", "All checks passed", []],
      ["ruffFormat", "Edit total.py: done", ["Edit total.py?"]],
      ["pythonBuild", "Successfully built", []],
    ],
  ],
];

describe.if(FULL_RUN)("the shipped tools", () => {
  let guarded: Guarded;
  beforeAll(async () => {
    const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    guarded = await startGuarded({ env: { PATH, RUSTUP_HOME } });
  });
  afterAll(() => guarded.close());

  for (const [language, programs, files, runs] of PROJECTS) {
    const isInstalled = programs.every((program) => Bun.which(program, { PATH }));
    test.if(isInstalled)(
      language,
      async () => {
        const agent = await guarded.begin(files);
        for (const [tool, printed, questions] of runs) {
          const { text, isError, cards } = await agent.call(tool, {}, "allow", "allow");
          const found = [tool, text, isError, cards.map(({ question }) => question)];
          expect(found).toEqual([tool, expect.stringContaining(printed), false, questions]);
        }
      },
      300_000,
    );
  }
});
