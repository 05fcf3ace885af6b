// What the bundler leaves in a build's folder, and the relay serves from it.

export const SHELL = "/index.html";

/** Lists a build's files. It is not among them, so it is never served. */
export const LISTING = "listing.json";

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

export interface Build {
  folder: string;
  /** By URL path. */
  files: Record<string, BuiltFile>;
}
