// Checks a request for a new project, and describes the job that makes it.

import { accessSync, constants, readdirSync } from "node:fs";
import { join } from "node:path";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import type { Home } from "../../platform/config/home.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { isInside } from "../../platform/files/confine.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { statsAt } from "../../platform/files/stats.ts";
import {
  configVariables,
  findGit,
  type GitEnvironment,
  type GitSetting,
  UNATTENDED,
} from "../../platform/git/git.ts";
import { bunCommand } from "../../platform/processes/bun-command.ts";
import type { NewJob } from "../jobs/jobs.ts";
import { type Address, parseAddress } from "./address.ts";

interface NewProject {
  id: string;
  parent: string;
  name?: string;
  clone?: string;
}

const PROGRAM = join(PACKAGE_ROOT, "server", "features", "new-project", "make.ts");
const LONGEST_NAME_BYTES = 255;

export function planProject(wanted: NewProject, home: Home): { folder: string; job: NewJob } {
  const address = wanted.clone === undefined ? undefined : parseAddress(wanted.clone);
  const parent = resolveFolder(wanted.parent);
  const name = wanted.name?.trim() || (address?.name ?? "");
  if (/^(\.{0,2}|\.git)$|[/\p{Cc}]/iu.test(name) || Buffer.byteLength(name) > LONGEST_NAME_BYTES) {
    throw new Refusal(
      "invalid_input",
      "Give the folder a name, such as `shop`: a short one, without a slash.",
    );
  }
  const folder = join(parent, name);
  if (isInside(home.root, folder)) {
    throw new Refusal("invalid_input", `${home.root} is Beckon's own folder. Choose a place outside it.`);
  }
  checkIsFree(parent, folder);
  findGit();

  const scratch = join(parent, `.beckon-${wanted.id}`);
  const job: NewJob = {
    id: wanted.id,
    title: address ? `Clone ${address.url}` : `Create ${name}`,
    command: bunCommand(PROGRAM, scratch, folder, ...(address ? [address.url] : [])),
    cwd: parent,
    env: { ...UNATTENDED, LC_ALL: "C", ...(address?.login && loginVariables(address.login)) },
    scratch,
  };
  return { folder, job };
}

function checkIsFree(parent: string, folder: string): void {
  try {
    accessSync(parent, constants.W_OK);
    const stats = statsAt(folder);
    if (!stats || (stats.isDirectory() && readdirSync(folder).length === 0)) return;
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "EROFS")) throw error;
    throw new Refusal("invalid_input", `The relay may not write to ${folder}. Choose another place.`);
  }
  throw new Refusal(
    "conflict",
    `${folder} exists already. Choose another name, or use that folder as it is.`,
  );
}

/**
 * Gives git the login through a credential helper for that server alone. In the address it would show in the list
 * of processes and in git's messages, and stay in the clone's config for every agent to read.
 */
function loginVariables({ origin, user, password }: NonNullable<Address["login"]>): GitEnvironment {
  const helper = `credential.${origin}.helper`;
  const settings: GitSetting[] = [
    [`credential.${origin}.username`, user],
    [helper, `!answer() { printf 'password=%s\\n' "$BECKON_CLONE_PASSWORD"; }; answer`],
  ];
  // An empty value sets the owner's helpers aside. For a user name alone they come first, as they may know its password.
  if (password) settings.unshift([helper, ""]);
  return { ...configVariables(settings), BECKON_CLONE_PASSWORD: password };
}
