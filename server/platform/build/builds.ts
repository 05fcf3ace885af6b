import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { PACKAGE_ROOT } from "../config/version.ts";
import { CONTENTS } from "./format.ts";

const SOURCE_FOLDERS = ["app", "public", "server", "shared"];
/** `bun run dev` sets it, for an app that reloads as soon as it has been rebuilt. */
const { BECKON_DEV = "" } = process.env;
const BUILD_NAME = /^build-[0-9a-f]+$/;

/** Returns the folder with the build of the present sources. It builds first if any file of it is missing. */
export async function ensureBuild(cacheDir: string): Promise<string> {
  const folder = resolve(cacheDir, presentBuild());
  if (!isWhole(folder)) {
    remove(folder);
    mkdirSync(cacheDir, { recursive: true });
    await buildInto(folder);
  }
  return folder;
}

/** The name of the build that the installed sources give. Any upgrade changes it, whatever the version number. */
export function presentBuild(): string {
  return `build-${hashSources()}`;
}

/** Cleaners of caches remove files one by one. */
function isWhole(folder: string): boolean {
  const list = join(folder, CONTENTS);
  const names = existsSync(list) ? readFileSync(list, "utf8").split("\n") : [CONTENTS];
  return names.every((name) => existsSync(`${folder}/${name}`));
}

/** Only for the relay that holds the home's lock: any other might remove what a running one serves. */
export function removeOtherBuilds(folder: string): void {
  const others = readdirSync(dirname(folder)).filter((name) => name !== basename(folder));
  for (const name of others.filter((each) => BUILD_NAME.test(each))) remove(join(dirname(folder), name));
}

/** `package.json` pins every library, so it stands in for their code. A build also holds the package's path. */
function hashSources(): string {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => name.includes(".") && !name.endsWith(".test.ts"))
      .map((name) => `${folder}/${name}`),
  );
  // Reading every file would take a tenth of the start. No change to a file leaves its `ctime` as it was.
  const stamps = ["package.json", ...sources.sort()].map((name) => {
    const { size, ctimeMs } = lstatSync(`${PACKAGE_ROOT}/${name}`);
    return `${name} ${size} ${ctimeMs}`;
  });
  return Bun.hash([Bun.revision, BECKON_DEV, PACKAGE_ROOT, ...stamps].join("\n")).toString(16);
}

/** The bundler gets a process of its own because its memory is never given back. */
async function buildInto(folder: string): Promise<void> {
  const draft = mkdtempSync(`${folder}.draft-`);
  try {
    const bundler = Bun.spawn([process.execPath, "--no-env-file", join(import.meta.dir, "main.ts"), draft], {
      cwd: PACKAGE_ROOT,
      env: { NODE_ENV: "production", BECKON_DEV },
      stdio: ["ignore", "ignore", "pipe"],
    });
    const [status, complaint] = await Promise.all([bundler.exited, bundler.stderr.text()]);
    if (status !== 0) throw explainFailure(dirname(folder), complaint);
    writeFileSync(join(draft, CONTENTS), readdirSync(draft, { recursive: true }).join("\n"));
    renameSync(draft, folder);
  } catch (error) {
    const anotherFinishedFirst = hasCode(error, "ENOTEMPTY", "EEXIST");
    if (!anotherFinishedFirst) throw error;
  } finally {
    remove(draft);
  }
}

function explainFailure(cacheDir: string, complaint: string): Error {
  if (!/ENOSPC|EDQUOT|No space left/i.test(complaint))
    return new Error(`Beckon could not be built.\n${complaint}`);
  return new Refusal(
    "conflict",
    `Beckon could not be built in ${cacheDir}: the disk is full. Free some space.`,
  );
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
