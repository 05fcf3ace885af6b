import { Refusal } from "../../../../shared/http/errors.ts";

export interface Repository {
  /** `owner/name`. */
  name: string;
  branch?: string;
}

/** Where the repository is checked out in the cloud. */
export const MOUNT_PATH = "/workspace/repository";

const ON_GITHUB = /^(?:(?:https?:\/\/)?(?:www\.)?github\.com\/|(?:ssh:\/\/)?git@github\.com[:/])/i;
const NAME_AND_BRANCH = /^([a-z\d][\w-]*\/(?!\.+(?:$|[#/]))[\w.-]+?)(?:\.git)?\/?(?:(?:#|\/tree\/)(.*))?$/i;
const BAD_BRANCH = /^-|\.\.|[\s\p{Cc}~^:?*[\\]/u;

/** Takes `owner/name` or a GitHub address, with an optional `#branch`. A refusal never repeats an address, which may hold a token. */
export function parseRepository(typed: string): Repository {
  const [, name, given] = NAME_AND_BRANCH.exec(typed.trim().replace(ON_GITHUB, "")) ?? [];
  if (!name) {
    const remedy = "Give it as owner/name, or as owner/name#branch.";
    throw new Refusal(
      "invalid_input",
      `Claude Cloud works in a GitHub repository, not in a folder. ${remedy}`,
    );
  }
  const branch = given?.trim() || undefined;
  if (branch && BAD_BRANCH.test(branch)) {
    throw new Refusal(
      "invalid_input",
      `"${branch}" cannot be a branch. Check its name, or leave it out for the default.`,
    );
  }
  return { name, branch };
}

export function formatRepository({ name, branch }: Repository): string {
  return branch ? `${name}#${branch}` : name;
}
