// A program: builds the app into the folder that its argument names.
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, gzip } from "node:zlib";
import { PACKAGE_ROOT } from "../config/version.ts";
import { type BuiltFile, encodings, LISTING, SHELL } from "./build-format.ts";

/** Contents by URL path. */
type Files = Map<string, Buffer>;

const APP = join(PACKAGE_ROOT, "app");
const PUBLIC = join(PACKAGE_ROOT, "public");
const compressors = { br: promisify(brotliCompress), gzip: promisify(gzip) };

const common = {
  target: "browser",
  minify: true,
  // Bun reads no tsconfig.json inside node_modules, which is where an installed Beckon lives.
  jsx: { runtime: "automatic", importSource: "preact", development: false },
  define: { "process.env.NODE_ENV": '"production"' },
} satisfies Partial<Bun.BuildConfig>;

async function bundlePage(): Promise<Files> {
  const { outputs } = await Bun.build({
    ...common,
    entrypoints: [join(APP, "main.tsx"), join(APP, "styles.css")],
    splitting: true,
    minChunkSize: 16_384,
    naming: { entry: "[name]-[hash].[ext]", chunk: "[name]-[hash].[ext]" },
  });
  const files: Files = new Map();
  for (const output of outputs) files.set(assetPath(output.path), Buffer.from(await output.arrayBuffer()));

  const script = outputs.find(({ kind, path }) => kind === "entry-point" && path.endsWith(".js"));
  const style = outputs.find(({ path }) => path.endsWith(".css"));
  if (!script || !style) throw new Error("The bundle lacks its script or its style sheet.");
  const tags = [
    `<link rel="stylesheet" href="${assetPath(style.path)}">`,
    `<script type="module" src="${assetPath(script.path)}"></script>`,
    ...[...importsOf(assetPath(script.path), files)].map(
      (path) => `<link rel="modulepreload" href="${path}">`,
    ),
  ];
  const template = await Bun.file(join(APP, "index.html")).text();
  return files.set(SHELL, Buffer.from(template.replace("<!-- bundle -->", tags.join(""))));
}

function assetPath(output: string): string {
  return `/assets/${basename(output)}`;
}

/** Everything that a script needs before it runs. Naming it in the page saves a round trip. */
function importsOf(script: string, files: Files, found = new Set<string>()): Set<string> {
  for (const { kind, path } of new Bun.Transpiler({ loader: "js" }).scanImports(files.get(script) ?? "")) {
    const imported = assetPath(path);
    if (kind === "import-statement" && !found.has(imported)) importsOf(imported, files, found.add(imported));
  }
  return found;
}

async function readPublic(): Promise<Files> {
  const files: Files = new Map();
  for (const path of [...new Bun.Glob("**").scanSync(PUBLIC)].sort()) {
    files.set(`/${path}`, Buffer.from(await Bun.file(join(PUBLIC, path)).arrayBuffer()));
  }
  return files;
}

async function bundleServiceWorker(files: Files): Promise<Buffer> {
  const precache = [...files].map(([url, content]) => ({
    url,
    revision: url.startsWith("/assets/") ? null : revisionOf(content),
  }));
  const { outputs } = await Bun.build({
    ...common,
    entrypoints: [join(APP, "service-worker", "main.ts")],
    format: "iife",
    define: { ...common.define, PRECACHE: JSON.stringify(precache) },
  });
  return Buffer.from(await new Blob(outputs).arrayBuffer());
}

function revisionOf(content: Buffer): string {
  return Bun.hash(content).toString(36);
}

async function write(target: string, content: Buffer): Promise<BuiltFile> {
  await Bun.write(target, content);
  const compressed = !target.endsWith(".png");
  for (const { name, suffix } of compressed ? encodings : []) {
    await Bun.write(target + suffix, await compressors[name](content));
  }
  return { type: Bun.file(target).type, revision: revisionOf(content), compressed };
}

const folder = process.argv[2];
if (!folder) throw new Error("Name the folder to build into.");
const files: Files = new Map([...(await bundlePage()), ...(await readPublic())]);
files.set("/service-worker.js", await bundleServiceWorker(files));
const written = [...files].map(async ([path, content]) => [path, await write(join(folder, path), content)]);
await Bun.write(join(folder, LISTING), JSON.stringify(Object.fromEntries(await Promise.all(written))));
