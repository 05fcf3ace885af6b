import { realPathOf } from "../../platform/files/confine.ts";
import { projectOf, workingTreeOf } from "../../platform/git/project.ts";

/**
 * The conversation's folder once its agent has gone to `claimed`, or undefined if that would give the agent more
 * than it had. `home` is the folder in which the conversation began.
 */
export function folderAfterMove(home: string, claimed: string): string | undefined {
  const path = realPathOf(claimed);
  const tree = path && workingTreeOf(path);
  // It comes back to wherever its shell last stood.
  if (path === home || (tree && tree === workingTreeOf(home))) return home;
  const project = projectOf(home);
  return tree && tree !== project && projectOf(tree) === project ? tree : undefined;
}
