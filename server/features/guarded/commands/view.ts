// What a sandboxed command sees of the project.
import { basename, relative } from "node:path";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { hasDotSegment, maySee } from "../paths/classes.ts";
import type { Project } from "../paths/project.ts";
import { type Entry, walk } from "../paths/walk.ts";

/** Installed packages. They are ignored, but hold no secrets, and nothing builds without them. */
const DEPENDENCIES = /^(node_modules|\.venv|venv|vendor)$/;

/** Dotfiles that only tell tools how to treat the source. */
const SETTINGS = [
  /^\.(editorconfig|git(ignore|attributes|keep)|ignore|nvmrc|(python|node)-version|tool-versions)$/,
  /^\.(eslint|prettier|markdownlint|stylelint|babel|swc|mocha|nyc|browserslist|oxlint)(rc|ignore|-cli2)?(\.\w+)?$/,
  /^\.(flake8|pylintrc|coveragerc|(ruff|rustfmt|clippy)\.toml|mypy\.ini|golangci\.\w+|clang-(format|tidy))$/,
];

export interface View {
  /** Source: what a copy holds. */
  shown: Entry[];
  /** Folders that it sees whole and as they are: dependencies and build outputs. */
  lent: string[];
  /** Every topmost path that it may not see. Links are not among them, since they show only what is mounted. */
  hidden: string[];
}

/** `named` are paths that the call was allowed to read, whatever their class. */
export async function viewOf(project: Project, touches: Touch[], named: string[]): Promise<View> {
  function placeOf({ path, kind, found }: Entry): keyof View {
    const name = basename(path);
    // A socket in the project would be a way out.
    if (found === "forbidden" || found === "git" || kind === "special") return "hidden";
    if (kind === "folder" && (project.outputs.includes(path) || DEPENDENCIES.test(name))) return "lent";
    const isSetting = kind === "file" && SETTINGS.some((pattern) => pattern.test(name));
    const isNamed = named.some((each) => isInside(each, path) && !hasDotSegment(each, path));
    return maySee(touches, found) || isSetting || isNamed || kind === "link" ? "shown" : "hidden";
  }

  const view: View = { shown: [], lent: [], hidden: [] };
  for (const entry of await walk(project, project.root, (folder) => placeOf(folder) === "shown")) {
    const place = placeOf(entry);
    if (place === "shown") view.shown.push(entry);
    else if (entry.kind !== "link") view[place].push(entry.path);
  }
  return view;
}

export function namesOf({ root }: Project, paths: string[]): string {
  return paths.map((path) => relative(root, path)).join(", ");
}
