// As one file of bytecode, the relay starts in half the time and takes a quarter less memory.
import { dirname, join } from "node:path";
import { PACKAGE_ROOT } from "../config/version.ts";
import { RELAY } from "./format.ts";

/** All of a bundle's bytecode stays in memory, so the libraries that load at first use are left out of it. */
const LOADED_LATER = /^(@\w+protocol\/sdk|web-push|re2js|file-type|uqr)(\/|$)/;

const leaveOut: Bun.BunPlugin = {
  name: "leave out what loads later",
  setup(build) {
    // The bundle is kept in the home folder, from where no name would find a library.
    build.onResolve({ filter: LOADED_LATER }, ({ path }) => ({
      path: Bun.resolveSync(path, PACKAGE_ROOT),
      external: true,
    }));
  },
};

export async function buildRelay(folder: string): Promise<void> {
  await Bun.build({
    entrypoints: [join(PACKAGE_ROOT, "server", "cli", "serve.ts")],
    outdir: dirname(join(folder, RELAY)),
    target: "bun",
    format: "cjs",
    bytecode: true,
    minify: { whitespace: true, syntax: true },
    plugins: [leaveOut],
  });
}
