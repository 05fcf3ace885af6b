import { expect, test } from "bun:test";
import { locationInFolder, looksLikeFile, unembeddedMedia } from "./file-mentions.ts";

test("media is shown below a reply only if it is neither embedded nor in a block of code", () => {
  const text = "![a](/t/a.png) ![b](</t/b 1.png>) ![c](/t/c 1.png)\n```css\nurl(/logo.png)\n```\n/t/d.mp4";
  expect(unembeddedMedia(text)).toEqual(["/t/c 1.png", "/t/d.mp4"]);
});

test("files are told from other code", () => {
  const files = ["src/a.ts:12", "README.md", "docs/my notes/说明.rst", "/srv/.env.local"];
  const others = ["console.log", "bun test src/a.ts", "src/*.ts", ".ts", "text/html", "a = b/c.d"];
  expect([...files, ...others].filter(looksLikeFile)).toEqual(files);
});

test.each([
  ["src/a.ts:12:5", { path: "src/a.ts", line: 12 }],
  ["/p/a.ts#L3-L9", { path: "/p/a.ts", line: 3 }],
  ["/p2/a.ts", undefined],
  ["../a.ts", undefined],
  ["https://example.test/a.ts", undefined],
])("%s, seen from /p", (written, location) => {
  expect(locationInFolder(written, "/p")).toEqual(location);
});
