import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import { ROOT } from "../rigs/relay.ts";

/** 192 pixels square. */
export const PNG = readFileSync(join(ROOT, "public/icons/icon-192.png"));

export const SCRIPTED_SVG =
  '<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>document.documentElement.id = "ran"</script></svg>';

/** A line of Japanese with one byte that is not UTF-8, and how it should read. */
export const STRAY_BYTE = {
  bytes: Buffer.concat([Buffer.from("こんにちは"), Buffer.from([0xff]), Buffer.from("世界\n")]),
  line: "こんにちは\uFFFD世界",
};

/** A silent WAV file. */
export function silence(seconds: number): Buffer {
  const rate = 8000;
  const header = Buffer.from("RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0........\x01\0\x08\0data....", "latin1");
  header.writeUInt32LE(36 + seconds * rate, 4);
  header.writeUInt32LE(rate, 24);
  header.writeUInt32LE(rate, 28);
  header.writeUInt32LE(seconds * rate, 40);
  return Buffer.concat([header, Buffer.alloc(seconds * rate, 128)]);
}

/** A moment of WebM, which the browser records from a canvas. */
export async function recordVideo(page: Page, width: number): Promise<Buffer> {
  const bytes = await page.evaluate(async (width) => {
    const canvas = Object.assign(document.createElement("canvas"), { width });
    const painting = setInterval(() => canvas.getContext("2d").fillRect(0, 0, width, canvas.height), 20);
    const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm;codecs=vp8" });
    const parts: Blob[] = [];
    recorder.ondataavailable = ({ data }) => {
      parts.push(data);
      if (parts.filter(({ size }) => size > 0).length >= 3) recorder.stop();
    };
    recorder.start(50);
    await new Promise((resolve) => recorder.addEventListener("stop", resolve));
    clearInterval(painting);
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
  }, width);
  return Buffer.from(bytes);
}

export function git(cwd: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const { status, stdout, stderr } = spawnSync("git", [...identity, ...args], { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
  return stdout;
}

export function commitAll(folder: string): void {
  git(folder, "init", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--message=Begin");
}

export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}
