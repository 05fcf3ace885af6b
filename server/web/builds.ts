import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasCode } from "../../shared/errors.ts";
import { PACKAGE_ROOT } from "../config/version.ts";
import { type Build, LISTING } from "./build-format.ts";

const SOURCE_FOLDERS = ["app", "public", "shared", "server/web"];
const BUILD_NAME = /^app-[0-9a-f]+$/;

/** The build of the present sources. Making one removes those of earlier sources. */
export async function ensureBuild(cacheDir: string): Promise<Build> {
  const name = `app-${hashSources()}`;
  const folder = resolve(cacheDir, name);
  if (!existsSync(join(folder, LISTING))) {
    mkdirSync(cacheDir, { recursive: true });
    for (const entry of readdirSync(cacheDir)) {
      if (BUILD_NAME.test(entry) && entry !== name) remove(join(cacheDir, entry));
    }
    await buildInto(folder);
  }
  return { folder, files: await Bun.file(join(folder, LISTING)).json() };
}

/** `package.json` pins every library, so it stands in for their code. */
function hashSources(): string {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".test.ts"))
      .map((entry) => join(entry.parentPath, entry.name)),
  );
  let hash = BigInt(Bun.hash(Bun.version));
  for (const path of [join(PACKAGE_ROOT, "package.json"), ...sources.sort()]) {
    hash = Bun.hash.wyhash(path.slice(PACKAGE_ROOT.length), hash);
    hash = Bun.hash.wyhash(readFileSync(path), hash);
  }
  return hash.toString(16);
}

/** The bundler gets a process of its own because its memory is never given back. */
async function buildInto(folder: string): Promise<void> {
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    const bundler = Bun.spawn(
      [process.execPath, "--no-env-file", join(import.meta.dir, "bundle.ts"), draft],
      {
        cwd: PACKAGE_ROOT,
        env: { NODE_ENV: "production" },
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    const [status, complaint] = await Promise.all([bundler.exited, bundler.stderr.text()]);
    if (status !== 0) throw new Error(`The app could not be built.\n${complaint}`);
    renameSync(draft, folder);
  } catch (error) {
    const anotherFinishedFirst = hasCode(error, "ENOTEMPTY", "EEXIST") && existsSync(join(folder, LISTING));
    if (!anotherFinishedFirst) throw error;
  } finally {
    remove(draft);
  }
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
