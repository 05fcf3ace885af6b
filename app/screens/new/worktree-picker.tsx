import type { VNode } from "preact";
import type { NewConversation } from "../../../shared/conversations/commands.ts";
import type { RepositoryFacts } from "../../../shared/features/worktrees.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Option } from "../../ui/option.tsx";
import { waitingTitle } from "./starting.ts";
import { useCached } from "./use-cached.ts";

type Repository = RepositoryFacts & { repository: true };

/** What the owner has chosen for one folder. */
interface Choices {
  cwd?: string;
  wanted?: boolean;
  base?: string;
  branch?: string;
  acceptsSetup?: boolean;
}

export const worktreeDraft = (scope: string): string => `${scope}:worktree`;

export type WorktreeChoice = ReturnType<typeof useWorktreeChoice>;

/** `cwd` is undefined if the agent has no folder here, or none yet. Several agents always get worktrees. */
export function useWorktreeChoice(
  cwd: string | undefined,
  isForSeveral: boolean,
  isUsual: boolean | undefined,
  { scope, stored }: { scope: string; stored?: Pick<Choices, "cwd" | "base"> },
) {
  const relay = useRelay();
  const {
    value: facts,
    problem,
    isSettled,
  } = useCached("repository", cwd, (folder) => relay.call("GET /api/repository", { query: { cwd: folder } }));
  const repository = facts?.repository ? facts : undefined;
  const drafted =
    relay.drafts.read<Choices>(worktreeDraft(scope)) ?? (stored && { cwd: stored.cwd, base: stored.base });
  const choices: Choices = drafted && drafted.cwd === cwd ? drafted : {};
  const users = usersInWords(relay, cwd, repository);
  // Offline, a folder that was never looked at is taken to be what it was last time.
  const isPossible = facts
    ? repository !== undefined && !repository.obstacle
    : cwd !== undefined && (isUsual === true || isForSeveral);
  const isOn = isPossible && (isForSeveral || (choices.wanted ?? (isUsual || users !== undefined)));
  const place = { base: choices.base, branch: isForSeveral ? undefined : choices.branch };
  const worktree: NewConversation["worktree"] = isOn ? place : undefined;
  const command = isOn && choices.acceptsSetup ? suggestionOf(repository) : undefined;

  return {
    ...choices,
    ...place,
    repository,
    problem,
    isSettled,
    isForSeveral,
    isOn,
    /** Who else works in the folder, such as "“Release notes” is". */
    users,
    /** These two are for the command that makes the conversation. */
    worktree,
    setup: repository && command ? { project: repository.project, command } : undefined,
    choose: (change: Choices): void =>
      relay.drafts.write(worktreeDraft(scope), { ...choices, cwd, ...change }),
  };
}

/** What the branch chip says. */
export function branchInWords({ isOn, isForSeveral, base, branch, repository }: WorktreeChoice): string {
  if (!isOn) return repository?.branch ?? "This folder";
  if (isForSeveral) return base ? `A branch each, from ${base}` : "A branch each";
  return branch ?? (base ? `New from ${base}` : "New branch");
}

function suggestionOf(repository: Repository | undefined): string | undefined {
  return repository?.setup ? undefined : repository?.suggestedSetup;
}

export function WorktreePicker({ choice }: { choice: WorktreeChoice }): VNode {
  const { repository, users, isOn, isForSeveral, choose } = choice;
  const { obstacle, setup } = repository ?? {};
  const suggestion = suggestionOf(repository);
  const reason =
    isOn && users && !isForSeveral
      ? `Because ${users} using this folder`
      : "A separate branch and copy of the files";
  return (
    <>
      <div class="group">
        <Option
          type="checkbox"
          label={isForSeveral ? "A worktree for each" : "Its own worktree"}
          description={obstacle ?? reason}
          checked={isOn}
          disabled={isForSeveral || obstacle !== undefined}
          onChange={(wanted) => choose({ wanted })}
        />
        {isOn && suggestion && (
          <Option
            type="checkbox"
            label={`Run ${suggestion} first`}
            description="In every new worktree of this project"
            checked={choice.acceptsSetup === true}
            onChange={(acceptsSetup) => choose({ acceptsSetup })}
          />
        )}
      </div>
      <SharedFolderWarning choice={choice} />
      {isOn && (
        <>
          {repository && <BranchSelect repository={repository} choice={choice} />}
          <p class="hint">
            {choice.branch ? "" : "The branch is named after the first message. "}
            Uncommitted changes in this folder stay here.
            {setup && (
              <>
                {" "}
                <code>{setup}</code> runs first.
              </>
            )}
          </p>
        </>
      )}
    </>
  );
}

export function SharedFolderWarning({ choice: { isOn, users } }: { choice: WorktreeChoice }): VNode | null {
  if (isOn || !users) return null;
  return (
    <p class="hint warning" role="status">
      Careful: {users} using this folder too. The agents may overwrite each other's edits.
    </p>
  );
}

/** The relay's list may be a cached one, so what this device has learned or started since is counted too. */
function usersInWords(relay: Relay, cwd: string | undefined, repository?: Repository): string | undefined {
  if (!repository) return undefined;
  const listed = relay.overview.latestFirst.value.filter((each) => each.cwd === cwd && !each.archived);
  const waiting = relay.outbox
    .entriesOf("create")
    .filter(({ conversation, refusal }) => conversation.cwd === cwd && !conversation.worktree && !refusal)
    .map((entry) => ({ id: entry.id, title: waitingTitle(relay, entry) }));
  const titles = new Map([...waiting, ...listed, ...repository.usedBy].map(({ id, title }) => [id, title]));
  const [first, ...others] = titles.values();
  if (first === undefined) return undefined;
  const title = `“${oneLine(first, 40)}”`;
  return others.length > 0 ? `${title} and ${count(others.length, "other")} are` : `${title} is`;
}

/** An option's value is what it sets, then a colon, which no branch's name holds, then the branch. */
function BranchSelect({ repository, choice }: { repository: Repository; choice: WorktreeChoice }): VNode {
  const { base = "", branch, isForSeveral, choose } = choice;

  function select(value: string): void {
    const [kind, name] = value.split(":");
    choose(
      kind === "branch" ? { base: undefined, branch: name } : { base: name || undefined, branch: undefined },
    );
  }

  return (
    <select
      aria-label="Branch"
      value={branch ? `branch:${branch}` : `base:${base}`}
      onChange={(event) => select(event.currentTarget.value)}
    >
      <optgroup label="A new branch">
        <option value="base:">New branch from {repository.branch ?? "the current commit"}</option>
        {repository.branches
          .filter(({ name }) => name !== repository.branch)
          .map(({ name }) => (
            <option key={name} value={`base:${name}`}>
              New branch from {name}
            </option>
          ))}
      </optgroup>
      {!isForSeveral && (
        <optgroup label="An existing branch">
          {repository.branches.map(({ name, checkedOutAt }) => (
            <option key={name} value={`branch:${name}`} disabled={checkedOutAt !== undefined}>
              Work on {name}
              {checkedOutAt && " (checked out elsewhere)"}
            </option>
          ))}
        </optgroup>
      )}
    </select>
  );
}
