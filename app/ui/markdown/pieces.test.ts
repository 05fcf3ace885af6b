import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { SHAPES, textOfShape } from "../../../e2e/rigs/text-shapes.ts";
import { STEP_EFFORT, splitInSteps, stepEnd } from "../effort.ts";
import { createSplitter } from "./pieces.ts";

function stream(text, size) {
  const cut = createSplitter();
  const steps = [];
  for (let end = size; end < text.length + size; end += size) steps.push(cut(text.slice(0, end)));
  return steps;
}

const textOf = (piece) => piece.text ?? piece.parts.join("");

test("paragraphs and fenced code become pieces, and blank lines inside code cut nothing", () => {
  const { finished, last } = stream("One\n\n- a\n\n  more\n\n````ts\na\n\n```\nb\n````\nEnd", 3).at(-1);
  expect(finished).toEqual([
    { kind: "prose", text: "One\n\n" },
    { kind: "prose", text: "- a\n\n  more\n\n" },
    { kind: "code", title: "ts", parts: ["a\n\n```\nb\n"] },
  ]);
  expect(last).toEqual({ kind: "prose", text: "End" });
});

test.each([
  ["- ```js\n  a\n  ```\n", "  a\n"],
  ["```md\n```sh\nls\n```\nb\n```\n", "```sh\nls\n```\nb\n"],
])("the code of %j ends where it will in the finished reply", (text, code) => {
  const { finished, last } = stream(`${text}End`, 3).at(-1);
  expect(finished.at(-1).parts).toEqual([code]);
  expect(last).toEqual({ kind: "prose", text: "End" });
});

test.each([
  ["one endless line", "word ".repeat(20_000)],
  ["one endless word", "字".repeat(100_000)],
  ["one endless list", "- item\n".repeat(15_000)],
  ["one endless block of code", `\`\`\`js\n${"let a = 1;\n\n".repeat(8000)}`],
])("what is redrawn stays small for %s", (_, text) => {
  const redrawn = stream(text, 100).map(({ last }) => (last.kind === "code" ? last.parts.at(-1) : last.text));
  expect(Math.max(...redrawn.map((part) => part.length))).toBeLessThan(4200);
});

test("no word is lost or repeated, however the text arrives", async () => {
  const parts = fc.array(fc.constantFrom("word ", "\n", "\n\n", "  - ", "x".repeat(900)), { minLength: 1 });
  await fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 3000 }), (words, size) => {
      const text = words.join("");
      const { finished, last } = stream(text, size).at(-1);
      expect([...finished, last].map(textOf).join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
    }),
    { seed: 2 },
  );
});

test("a long table stays one table, and a formula one piece", () => {
  const [head, rows, formula] = ["| a | b |\n|---|---|\n", "| 1 | 2 |\n".repeat(500), "$$\na\n\nb\n$$\n\n"];
  const { finished } = stream(`Above\n${head}${rows}\n${formula}End\n`, 70).at(-1);
  expect(finished.map(({ kind }) => kind)).toEqual(["prose", "table", "prose"]);
  expect([finished[1].head, finished[1].parts.join(""), finished[2].text.trim()]).toEqual([
    head,
    rows,
    formula.trim(),
  ]);
});

test.each(Object.keys(SHAPES))(
  "a step at a time, %s reaches the parser only in small pieces, and ends",
  (shape) => {
    const text = `${textOfShape(shape, 120_000)}\n`;
    const split = createSplitter();
    for (let reached = 0; reached < text.length; split(text.slice(0, reached))) {
      const from = reached;
      reached = stepEnd(text, from);
      expect(reached - from).toBeWithin(1, STEP_EFFORT + 1);
    }
    const { finished, last } = split(text);
    const parts = [...finished, last].flatMap((piece) => piece.text ?? piece.parts);
    expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(2 * STEP_EFFORT);
    expect(finished.length).toBeLessThan(4000);
    expect(parts.at(-1)).toEndWith("Finis\n");
  },
);

test("the steps of a plain text are exactly that text, and part no emoji", () => {
  const text = `a${"🐑".repeat(30_000)}`;
  const steps = splitInSteps(text);
  expect([steps.length > 1, steps.join(""), steps.every((step) => step.isWellFormed())]).toEqual([
    true,
    text,
    true,
  ]);
});
