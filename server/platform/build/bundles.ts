// As one file of bytecode each, the relay and a worker start in half the time and take a quarter less memory.
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { PACKAGE_ROOT } from "../config/version.ts";
import { RELAY, SOURCE_MAP, WORKER } from "./format.ts";

/** All of a bundle's bytecode stays in memory, so the libraries that load at first use are left out of it. */
const LOADED_LATER = /^(@\w+protocol\/sdk|web-push|re2js|file-type|uqr)(\/|$)/;

/** The relay loads every provider's profile, but only a worker ever loads the driver or dialect that a profile names. */
const RUNS_IN_WORKER = /\/(driver|archive|dialects\/\w+)\.ts$/;

const leaveOut: Bun.BunPlugin = {
  name: "leave out what loads later",
  setup(build) {
    // The bundle is kept in the home folder, from where no name would find a library.
    build.onResolve({ filter: LOADED_LATER }, ({ path }) => ({
      path: Bun.resolveSync(path, PACKAGE_ROOT),
      external: true,
    }));
    build.onResolve({ filter: RUNS_IN_WORKER }, ({ path, importer, kind }) =>
      kind === "dynamic-import" ? { path: resolve(dirname(importer), path), external: true } : undefined,
    );
  },
};

const BYTECODE = { target: "bun", format: "cjs", bytecode: true } as const;

export async function buildWorker(folder: string): Promise<void> {
  await Bun.build({
    ...BYTECODE,
    entrypoints: [join(PACKAGE_ROOT, "server", "agents", "worker", "main.ts")],
    outdir: dirname(join(folder, WORKER)),
    sourcemap: "linked",
    minify: { whitespace: true, syntax: true },
  });
}

export async function buildRelay(folder: string): Promise<void> {
  const { outputs } = await Bun.build({
    ...BYTECODE,
    entrypoints: [join(PACKAGE_ROOT, "server", "cli", "serve.ts")],
    outdir: dirname(join(folder, RELAY)),
    sourcemap: "external",
    plugins: [leaveOut],
    // Short names save half a megabyte. A stack trace in the log still has the source's files and lines.
    minify: true,
  });
  // Left beside the bundle, the map would be loaded by Bun for the first refused request, and cost 4 MB from then on.
  const map = outputs.find(({ kind }) => kind === "sourcemap");
  if (!map) throw new Error("The bundle lacks its source map.");
  await Bun.write(
    join(folder, SOURCE_MAP),
    JSON.stringify({ ...(await map.json()), sourcesContent: undefined }),
  );
  await rm(map.path);
}
