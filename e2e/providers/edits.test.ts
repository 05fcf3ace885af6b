// Agents report an edit as a whole file, or as the few characters that they replace. Either way it shows where it is.
import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import type { Step } from "../rigs/model.ts";
import { openBench } from "./bench.ts";
import { codexScript } from "./rows.ts";

const old_string = "price(46)";
const new_string = "cents(46)";
const call = (name: string, input: object): Step => ({ tool: { name, input } });

/** Most agents refuse to edit a file that they have not read. */
const edits: Record<string, (path: string) => Step[]> = {
  claude: (file_path) => [call("Read", { file_path }), call("Edit", { file_path, old_string, new_string })],
  codex: (path) => [
    {
      tool: codexScript(
        "apply_patch",
        `*** Begin Patch\n*** Update File: ${path}\n@@\n-\tadd(${old_string});\n+\tadd(${new_string});\n*** End Patch`,
      ),
    },
  ],
  copilot: (path) => [call("edit", { path, old_str: old_string, new_str: new_string })],
  gemini: (file_path) => [call("replace", { file_path, old_string, new_string, instruction: "Use cents" })],
  grok: (file_path) => [
    call("read_file", { target_file: file_path }),
    call("search_replace", { file_path, old_string, new_string }),
  ],
  opencode: (filePath) => [
    call("read", { filePath }),
    call("edit", { filePath, oldString: old_string, newString: new_string }),
  ],
};

test.each(FULL_RUN ? Object.keys(edits) : ["claude"])(
  "%s: an edit has its true line numbers, on its card and in the transcript",
  async (provider) => {
    await using bench = await openBench(provider, undefined, { mode: "ask" });
    const lines = Array.from({ length: 60 }, (_, index) => `\tadd(price(${index + 1}));\n`);
    await bench.writeFiles({ "cart.ts": lines.join("") });

    const cards = await bench.play("allow", edits[provider](bench.path("cart.ts")));

    const shown = (await bench.items()).flatMap((item) => (item.kind === "tool" && item.tool.diff) || []);
    expect(shown).toHaveLength(1);
    for (const diff of [cards.at(-1)?.detail, shown[0]]) {
      expect(diff).toMatch(/^@@ -(4\d),\d \+\1,\d @@.*\n \s*add\(price\(\1\)\);$/m);
      expect(diff).toMatch(/^-\s*add\(price\(46\)\);\n\+\s*add\(cents\(46\)\);$/m);
      expect(diff).not.toContain("No newline");
    }
  },
  180_000,
);
