import { basename, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";
import { PACKAGE_ROOT } from "../config/version.ts";
import {
  APP,
  type BuiltFile,
  DIAGRAM_FRAME,
  encodings,
  LISTING,
  type Listing,
  SHELL,
  SIGN_IN_PAGE,
} from "./format.ts";
import { type InlineScript, inlineApp } from "./sign-in-page.ts";

/** Contents by URL path. */
type Files = Map<string, Buffer>;

const SOURCES = join(PACKAGE_ROOT, "app");
const PUBLIC = join(PACKAGE_ROOT, "public");
/** These are large and seldom needed, so they are not precached. */
const ON_DEMAND = ["/assets/xterm-view-", "/assets/formula-", DIAGRAM_FRAME, SIGN_IN_PAGE];
/** Brotli's best takes seconds for each megabyte, which a first start would wait for. */
const MOST_BYTES_AT_BEST = 200_000;
const compressors = {
  br: (content: Buffer): Promise<Buffer> => {
    const quality = content.length > MOST_BYTES_AT_BEST ? 5 : constants.BROTLI_MAX_QUALITY;
    return promisify(brotliCompress)(content, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
  },
  gzip: promisify(gzip),
};

const common = {
  target: "browser",
  minify: true,
  // Bun reads no tsconfig.json inside node_modules, which is where an installed Beckon lives.
  jsx: { runtime: "automatic", importSource: "preact", development: false },
  define: { "process.env.NODE_ENV": '"production"' },
} satisfies Partial<Bun.BuildConfig>;

async function bundleStyle(name: string): Promise<string> {
  const { outputs } = await Bun.build({ ...common, entrypoints: [join(SOURCES, name)] });
  return new Blob(outputs).text();
}

async function bundleScript(name: string): Promise<string> {
  const { outputs } = await Bun.build({ ...common, entrypoints: [join(SOURCES, name)], format: "iife" });
  return new Blob(outputs).text();
}

/** As it must be written between a page's `script` tags. */
function escaped(script: string): string {
  return script.replace(/<(?=\/script|!--)/gi, "\\x3c");
}

function scriptTag({ type, source }: InlineScript): string {
  return `<script${type ? ` type="${type}"` : ""}>${escaped(source)}</script>`;
}

/** As a Content-Security-Policy names what is inline. */
function hashOf(source: string): string {
  return `sha256-${Bun.SHA256.hash(source, "base64")}`;
}

/** One page with its scripts inline, since a frame with no origin may load nothing from the relay. */
async function bundleDiagramFrame(): Promise<[path: string, content: Buffer]> {
  const mermaid = await Bun.file(Bun.resolveSync("@mermaid-js/tiny", PACKAGE_ROOT)).text();
  const scripts = [mermaid, await bundleScript("diagram-frame.ts")].map((source) => scriptTag({ source }));
  const page = Buffer.from(`<!doctype html><meta charset="utf-8"><body>${scripts.join("")}`);
  return [`${DIAGRAM_FRAME}${revisionOf(page)}.html`, page];
}

async function bundlePages(): Promise<{ files: Files } & Omit<Listing, "files">> {
  const diagramFrame = await bundleDiagramFrame();
  const [style, lazyStyle] = await Promise.all([bundleStyle("styles.css"), bundleStyle("lazy-styles.css")]);
  const { outputs } = await Bun.build({
    ...common,
    entrypoints: [join(SOURCES, "main.tsx")],
    define: {
      ...common.define,
      LAZY_STYLES: JSON.stringify(lazyStyle),
      DIAGRAM_FRAME: JSON.stringify(diagramFrame[0]),
      IS_DEV: String(Boolean(process.env.BECKON_DEV)),
    },
    splitting: true,
    // Its table of every chunk would add 2 kB to Home, and helps only until the service worker has them all.
    modulePreload: false,
    naming: { entry: "[name]-[hash].[ext]", chunk: "[name]-[hash].[ext]" },
    publicPath: "/assets/",
  });
  const files: Files = new Map([diagramFrame]);
  for (const output of outputs) files.set(assetPath(output.path), Buffer.from(await output.arrayBuffer()));

  const script = outputs.find(({ kind }) => kind === "entry-point");
  if (!script) throw new Error("The bundle lacks its script.");
  const path = assetPath(script.path);
  const preloads = [...importsOf(path, files)].map((each) => `<link rel="modulepreload" href="${each}">`);
  // The style sheet is inlined, because a separate file would cost a round trip.
  const styleTag = `<style>${style}</style>`;
  const template = await Bun.file(join(SOURCES, "index.html")).text();
  const page = (tags: string[]): Buffer =>
    Buffer.from(template.replace("<!-- bundle -->", () => tags.join("")));
  files.set(SHELL, page([`<script type="module" src="${path}"></script>`, ...preloads, styleTag]));

  const standInPath = path.replace("main-", "main-exports-");
  const { scripts, standIn } = inlineApp({ path, source: await script.text(), standInPath });
  const early = { source: await bundleScript("early-sign-in.ts") };
  files.set(standInPath, Buffer.from(standIn));
  files.set(SIGN_IN_PAGE, page([scriptTag(early), styleTag, ...scripts.map(scriptTag)]));
  const signInScriptHashes = [early, ...scripts].map(({ source }) => hashOf(escaped(source)));
  return { files, styleHash: hashOf(style), signInScriptHashes };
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
  const wanted = [...files].filter(([url]) => !ON_DEMAND.some((prefix) => url.startsWith(prefix)));
  const precache = wanted.map(([url, content]) => ({
    url,
    revision: url.startsWith("/assets/") ? null : revisionOf(content),
  }));
  const { outputs } = await Bun.build({
    ...common,
    entrypoints: [join(SOURCES, "service-worker", "main.ts")],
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

export async function buildApp(folder: string): Promise<void> {
  const { files: pages, ...hashes } = await bundlePages();
  const files: Files = new Map([...pages, ...(await readPublic())]);
  files.set("/service-worker.js", await bundleServiceWorker(files));
  const written = [...files].map(async ([path, content]) => [
    path,
    await write(join(folder, APP, path), content),
  ]);
  const listing: Listing = {
    files: Object.fromEntries(await Promise.all(written)),
    ...hashes,
  };
  await Bun.write(join(folder, LISTING), JSON.stringify(listing));
}
