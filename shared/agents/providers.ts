import type { Attachment } from "../features/files.ts";
import type { Job } from "../features/jobs.ts";
import type { PlanWindow } from "./agent.ts";

/** What a provider cannot do, and Beckon therefore refuses. */
export interface ProviderLimits {
  /** A conversation keeps the model and effort of its first turn. */
  fixesModel?: boolean;
  /** It can be started while the owner types: if no message follows, that costs nothing and leaves nothing behind. */
  takesHeadStart?: boolean;
  whyNotAttach?(file: Attachment): string | undefined;
}

/** A key or an endpoint that the owner enters for one provider. */
export interface ProviderField {
  name: string;
  label: string;
  /** A secret is written, never read back: it has no `value`. */
  secret: boolean;
  required: boolean;
  isSet: boolean;
  value?: string;
  /** What applies while it is not set. */
  placeholder?: string;
}

/** Between an agent's login and the account that variables in the owner's shell give it. */
export interface AccountChoice {
  /** Of those variables. None, if they have gone since the owner chose them. */
  names: string[];
  /** Missing until the owner has chosen. */
  uses?: "shell" | "login";
}

export interface ProviderStatus {
  id: string;
  label: string;
  description: string;
  state: "ready" | "not_installed" | "installing" | "signed_out" | "broken";
  /** What is wrong and how to mend it, unless it is ready. */
  remedy?: string;
  /** It counts as ready, though Beckon cannot tell whether it reaches a model. This says so. */
  unchecked?: string;
  /** The version that Beckon can install, if it can. */
  installable?: string;
  /** The last attempt to install it failed, and `remedy` says why. */
  installFailed?: boolean;
  /** Its endpoint, key and model can be tried with one small request. */
  checkable?: boolean;
  /** While installing or being checked: the latest line of progress. */
  progress?: string;
  fields?: ProviderField[];
  /** Its vendor's own sign-in can be opened in a terminal. */
  signsIn: boolean;
  account?: AccountChoice;
  /** Where its conversations work. A repository is given as `owner/name` or `owner/name#branch`. */
  place: "folder" | "repository";
  /** It can be asked for the conversations that it keeps on disk. */
  listsHistories: boolean;
}

/** Of an agent that Beckon has installed. */
export interface AgentVersions {
  id: string;
  label: string;
  /** The labels of the other providers that run the same program. */
  sharedWith: string[];
  current: string;
  /** The one that Beckon is tested with. */
  pinned: string;
  /** The latest and the pinned one, where they are newer than the current one. Newest first. */
  newer: string[];
  /** An older one that is still installed. */
  previous?: string;
  /** The registry is being asked for the latest. */
  isLooking?: boolean;
  /** Why it could not be asked. */
  problem?: string;
  /** The job that last changed it, or tried to. */
  job?: Pick<Job, "id" | "state">;
}

/** Of a provider that has been used here. What is left out was never reported, which is not zero. */
export interface ProviderUsage {
  provider: string;
  label: string;
  windows?: PlanWindow[];
  reportedAt?: string;
  /** The sum over this relay's conversations, for each currency. */
  costs: { currency: string; amount: number }[];
  /** A usage limit holds a conversation until then. */
  pausedUntil?: string;
}
