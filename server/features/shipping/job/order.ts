// What the relay asks of a git job, and how the job says what went wrong.
import type { ChangedFile } from "../../../../shared/features/changes.ts";
import type { MergeMethod, PullRequest, Remedy, ShipStatus } from "../../../../shared/features/shipping.ts";
import type { BranchPair } from "../hosts.ts";
import type { Base } from "../position.ts";

export type Step =
  | { do: "commit"; message: string; files: ChangedFile[]; isMerge: boolean }
  | { do: "push"; branch: string; remote: string }
  | { do: "update"; branch: string; remote?: string; base?: Base; pullRequest?: PullRequest }
  | { do: "abort_merge" }
  | { do: "merge_here"; branch: string; head: string; base: Base }
  | {
      do: "open";
      remote: string;
      isPushed: boolean;
      pair: BranchPair;
      title: string;
      body: string;
      page: ShipStatus["requestPage"];
    }
  | { do: "merge_request"; pair: BranchPair; head: string; method?: MergeMethod; base: Base };

export type StepOf<Name extends Step["do"]> = Extract<Step, { do: Name }>;

export interface Order {
  step: Step;
  terminal?: boolean;
}

/** Its message becomes the last line of the output, and its remedy the exit code. */
export class Failure extends Error {
  constructor(
    readonly remedy: Remedy,
    message: string,
  ) {
    super(message);
  }
}
