// Classifies paths, and maps each class to the touch (the policy's category) that reading or writing it
// counts as. Case and Unicode form are ignored only where that protects more paths, never where it would
// allow more.
import { basename, relative, sep } from "node:path";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { isInside } from "../../../platform/files/confine.ts";

export type PathClass = "forbidden" | "outside" | "git" | "dotfile" | "output" | "ignored" | "project";

/** All are absolute paths. */
export interface Layout {
  root: string;
  /** The relay's data, and the definitions of tools. */
  forbidden: string[];
  outputs: string[];
}

/** Files that decide what runs, or what an agent is told. */
const MANIFESTS = [
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|bun\.lockb?|bunfig\.toml|yarn\.lock|pnpm-.*\.yaml|deno\.jsonc?)$/,
  /^(go\.(mod|sum|work)|cargo\.(toml|lock)|build\.rs|rust-toolchain(\.toml)?)$/,
  /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|pipfile(\.lock)?|(uv|poetry)\.lock|tox\.ini)$/,
  /^((gnu)?makefile|.*\.mk|justfile|taskfile\.ya?ml|cmakelists\.txt|dockerfile|(docker-)?compose\.ya?ml)$/,
  /^(gemfile|rakefile|composer\.json|pom\.xml|(build|settings)\.gradle(\.kts)?|mise\.toml|lefthook\.ya?ml)$/,
  /^((agents|claude|gemini)(\.\w+)?\.md|opencode\.jsonc?)$/,
];

function fold(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}

export function classOf({ root, forbidden, outputs }: Layout, path: string, ignored: boolean): PathClass {
  const folded = fold(path);
  if (forbidden.some((each) => isInside(fold(each), folded))) return "forbidden";
  if (!isInside(root, path)) return "outside";
  if (segmentsOf(root, path).includes(".git")) return "git";
  if (hasDotSegment(root, path)) return "dotfile";
  if (outputs.some((folder) => isInside(folder, path))) return "output";
  return ignored ? "ignored" : "project";
}

/** Only the segments after the root count, since the project itself may lie under a dot folder. */
export function hasDotSegment(root: string, path: string): boolean {
  return segmentsOf(root, path).some((name) => name.startsWith("."));
}

function segmentsOf(root: string, path: string): string[] {
  return relative(root, path)
    .split(sep)
    .filter((name) => name !== "..")
    .map(fold);
}

export function isManifest(path: string): boolean {
  const name = fold(basename(path));
  return MANIFESTS.some((pattern) => pattern.test(name));
}

export type Reachable = Exclude<PathClass, "forbidden">;

export const READ_TOUCH: Record<Reachable, Touch> = {
  outside: "readOutside",
  git: "readDotfiles",
  dotfile: "readDotfiles",
  output: "readProject",
  ignored: "readIgnored",
  project: "readProject",
};

export const WRITE_TOUCH: Record<Reachable, Touch> = {
  outside: "writeOutside",
  git: "writeGit",
  dotfile: "writeDotfiles",
  output: "writeBuildOutputs",
  ignored: "writeIgnored",
  project: "writeProject",
};

/** Whether a call that was allowed these touches may see a path that it found in a listing, a search or a patch. */
export function maySee(touches: Touch[], pathClass: PathClass): boolean {
  return (
    pathClass !== "forbidden" &&
    (READ_TOUCH[pathClass] === "readProject" || touches.includes(READ_TOUCH[pathClass]))
  );
}
