// An ordinary task: a small project with a bug, and the steps in which Claude finds it, mends it and commits.
import type { Bench } from "./bench.ts";
import { claude } from "./rows.ts";

export async function layOutShop(bench: Bench): Promise<void> {
  await bench.writeFiles({
    "~/.gitconfig": "[user]\nname = Owner\nemail = owner@example.com\n",
    "package.json": JSON.stringify({ scripts: { lint: "echo clean", build: "echo built" } }),
    "src/cart.ts": "export const total = (a, b) => a + b;\n",
    "src/cart.test.ts": `import { total } from "./cart.ts";\ntest("adds", () => expect(total(0.1, 0.2)).toBe(0.3));\n`,
  });
  bench.git("init");
  bench.git("add", "-A");
  bench.git("commit", "-m", "First");
}

export function bugFix({ path }: Bench) {
  const run = (lines: string) =>
    lines
      .trim()
      .split(/\n\s*/)
      .map((command) => ({ tool: claude.run(command) }));
  const mended = "export const total = (a, b) => Math.round((a + b) * 100) / 100;\n";
  return [
    ...run(`
      git status
      git log --oneline -5
      ls src
      cat package.json
      bun test
      bun test cart 2>&1 | tail -20
      grep -rn total src
      cd ${path("src")} && bun test cart.test.ts 2>&1 | grep -i fail
      cd ${path("")} && bun test --bail | tail -3
      wc -l src/cart.ts`),
    { tool: { name: "Read", input: { file_path: path("src/cart.ts") } } },
    { tool: claude.write(path("src/cart.ts"), mended) },
    ...run(`
      bun test cart
      bun test -t adds 2>&1 | head -5
      bun run lint
      bun run lint --fix && bun test
      mkdir -p docs/notes
      bun run build
      bun run build 2>&1 | wc -l
      git diff
      git diff --stat
      git add -A
      git commit -m "Count whole cents"
      mkdir docs/fixes`),
    { tool: claude.write(path("docs/fixes/cents.md"), "Totals are rounded.\n") },
    ...run(`
      bun run lint docs
      git add docs && git commit -m 'Note the fix'
      git show --stat HEAD
      bun run build && bun run lint
      git status --short
      ls docs
      git log --oneline
      bun test 2>/dev/null`),
  ];
}
