import { delimiter, isAbsolute } from "node:path";
import { baseEnvironment } from "../../agents/providers/environment.ts";
import { expandTilde } from "../../platform/config/home.ts";
import { isInside, realPathOf } from "../../platform/files/confine.ts";

const FOLDERS = (baseEnvironment().PATH ?? "").split(delimiter).filter(isAbsolute);

/** An agent can write to the project, so nothing there may stand in for a program. */
function isInProject(path: string, project: string | undefined): boolean {
  return project !== undefined && [path, realPathOf(path) ?? path].some((each) => isInside(project, each));
}

export function searchPath(project?: string): string[] {
  return FOLDERS.filter((folder) => !isInProject(folder, project));
}

/** The absolute path of a program that lies outside the project. */
export function findProgram(name: string, project?: string): string | undefined {
  const among = (folders: string[]): string | null =>
    Bun.which(expandTilde(name), { PATH: folders.join(delimiter) });
  // This runs for every tool at every call, and leaving the project out of PATH costs a look at each folder.
  const first = among(searchPath());
  if (!first || !isInProject(first, project)) return first ?? undefined;
  const found = among(searchPath(project));
  return found && !isInProject(found, project) ? found : undefined;
}
