// What a build's folder holds.

/** Names every other file, one on each line. */
export const CONTENTS = "contents.txt";

export const RELAY = "relay/serve.js";

export const WORKER = "worker/main.js";

/** For the stack traces in the log. */
export const SOURCE_MAP = "relay/sources.json";

/** The files of the app, by their URL paths. */
export const APP = "app";

/** Describes each file of the app. */
export const LISTING = "app.json";

export const SHELL = "/index.html";

/** Served in place of the shell at `/signin`. */
export const SIGN_IN_PAGE = "/signin.html";

/** Best first. */
export const encodings = [
  { name: "br", suffix: ".br" },
  { name: "gzip", suffix: ".gz" },
] as const;

export interface BuiltFile {
  type: string;
  /** A hash of its content. */
  revision: string;
  /** It has a sibling for each of `encodings`. */
  compressed: boolean;
}

export interface Listing {
  /** By URL path. */
  files: Record<string, BuiltFile>;
  /** Of the style sheet inside the shell, as a Content-Security-Policy names it. */
  styleHash: string;
  /** The same, of each script inside the sign-in page. */
  signInScriptHashes: string[];
}

/** How the path of the page that draws diagrams begins. */
export const DIAGRAM_FRAME = "/assets/diagram-frame-";
