import { delimiter, isAbsolute } from "node:path";
import { expandTilde } from "../config/home.ts";
import { baseEnvironment } from "../providers/environment.ts";
import { isInside, realPathOf } from "../workspace/confine.ts";

/** An agent can write to the project, so nothing there may stand in for a program. */
function isInProject(path: string, project: string | undefined): boolean {
  return project !== undefined && [path, realPathOf(path) ?? path].some((each) => isInside(project, each));
}

export function searchPath(project?: string): string[] {
  const folders = (baseEnvironment().PATH ?? "").split(delimiter);
  return folders.filter((folder) => isAbsolute(folder) && !isInProject(folder, project));
}

/** The absolute path of a program that lies outside the project. */
export function findProgram(name: string, project?: string): string | undefined {
  const found = Bun.which(expandTilde(name), { PATH: searchPath(project).join(delimiter) });
  return found && !isInProject(found, project) ? found : undefined;
}
