import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { NewConversation } from "../../../shared/conversations/commands.ts";
import type { RepositoryFacts } from "../../../shared/features/worktrees.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";

type Repository = RepositoryFacts & { repository: true };

/** What the owner has chosen for one folder. */
interface Choices {
  wanted?: boolean;
  base?: string;
  branch?: string;
  acceptsSetup?: boolean;
}

export type WorktreeChoice = ReturnType<typeof useWorktreeChoice>;

/** `cwd` is undefined if the agent has no folder here, or none yet. Several agents always get worktrees. */
export function useWorktreeChoice(cwd: string | undefined, isForSeveral: boolean) {
  const relay = useRelay();
  const [byFolder, setByFolder] = useState<Record<string, Choices>>({});
  const { value: facts, problem } = useResource(
    async (): Promise<RepositoryFacts> =>
      cwd === undefined ? { repository: false } : relay.call("GET /api/repository", { query: { cwd } }),
    { key: cwd },
  );
  const repository = facts?.repository ? facts : undefined;
  const choices = byFolder[cwd ?? ""] ?? {};
  const isPossible = repository !== undefined && !repository.obstacle;
  const isOn = isPossible && (isForSeveral || (choices.wanted ?? repository.usedBy.length > 0));
  const place = { base: choices.base, branch: isForSeveral ? undefined : choices.branch };
  const worktree: NewConversation["worktree"] = isOn ? place : undefined;

  return {
    ...choices,
    ...place,
    cwd,
    repository,
    problem,
    isKnown: Boolean(facts ?? problem),
    isForSeveral,
    isOn,
    isPreselected: isOn && !isForSeveral && choices.wanted === undefined,
    /** For the request that makes the conversation. */
    worktree,
    choose: (change: Choices): void => setByFolder({ ...byFolder, [cwd ?? ""]: { ...choices, ...change } }),
    /** Call this before making the conversation. */
    async storeSetup(): Promise<void> {
      const command = suggestionOf(repository);
      if (isOn && choices.acceptsSetup && command)
        await relay.call("PUT /api/project/setup", { body: { project: repository.project, command } });
    },
  };
}

function suggestionOf(repository: Repository | undefined): string | undefined {
  return repository?.setup ? undefined : repository?.suggestedSetup;
}

export function WorktreePicker({ choice }: { choice: WorktreeChoice }): VNode | null {
  const { cwd, repository, problem, isKnown, isOn, isForSeveral, choose } = choice;
  if (!repository) {
    const plain =
      "Each agent needs a worktree, and this folder is in no git repository. Choose another folder.";
    return isForSeveral && isKnown && cwd !== undefined ? <Problem>{problem ?? plain}</Problem> : null;
  }
  const { obstacle, setup } = repository;
  const users = usersInWords(repository);
  const suggestion = suggestionOf(repository);
  const reason =
    isOn && users && !isForSeveral
      ? `Because ${users} using this folder`
      : "A separate branch and copy of the files";
  return (
    <>
      <h2 class="caption">Branch</h2>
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
      {!isOn && users && (
        <p class="hint warning" role="status">
          Careful: {users} using this folder too. The agents may overwrite each other's edits.
        </p>
      )}
      {isOn && (
        <>
          <BranchSelect repository={repository} choice={choice} />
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

function usersInWords({ usedBy: [first, ...others] }: Repository): string | undefined {
  if (!first) return undefined;
  const title = `“${oneLine(first.title, 40)}”`;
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
