import { expect, test } from "bun:test";
import { namedMedia } from "./named-media.ts";

test.each([
  ["![Shot](/tmp/a.png)", ["/tmp/a.png"]],
  ['![Shot](</tmp/my shot (1).png> "Title")', ["/tmp/my shot (1).png"]],
  ["[Film](file:///tmp/%E5%9B%BE%201.MP4)", ["/tmp/图 1.MP4"]],
  ["Saved `/tmp/my take.wav` and **/tmp/100%.gif**.", ["/tmp/my take.wav", "/tmp/100%.gif"]],
  ["See /tmp/a.png, /tmp/a.png and (/tmp/b.png.jpg).", ["/tmp/a.png", "/tmp/b.png.jpg"]],
  ["https://example.test/a.png ![x](//example.test/a.png) docs/a.png /tmp/a.png.bak /tmp/a.png/key", []],
  [`<img src="/a.png"> <img src='/b.png'> "/tmp/c 1.png"`, ["/tmp/c 1.png"]],
])("%s", (text, paths) => {
  expect(namedMedia(text)).toEqual(paths);
});
