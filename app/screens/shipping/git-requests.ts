// Starts git jobs. They do not go through the outbox: a commit that was tapped offline must not happen hours later.

import type { GitAction, GitJob, GitRequest } from "../../../shared/features/shipping.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { isRefusal } from "../../relay/client.ts";
import { SHIP_DRAFT } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { useLocation } from "../../ui/location.ts";
import { useResource } from "../../ui/resource.tsx";
import { terminalPath } from "../terminal/terminal-path.ts";

/** What has been entered for a commit or a pull request. Once the relay has it, the relay keeps it until it succeeds. */
export interface ShipDraft {
  message?: string;
  /** By path, where the owner has chosen. */
  ticks?: Record<string, boolean>;
}

export type StartGit = (request: GitRequest) => Promise<void>;

/** It stays on the screen once the connection is back, so it tells what happened and not how things are. */
const OFFLINE = "It was not started: you were offline, and steps are not queued. Try again.";

export function draftKey(
  conversationId: string,
  name: GitAction | "unanswered" | "dismissed" | "sent",
): string {
  return `${SHIP_DRAFT}${conversationId}:${name}`;
}

/**
 * A request keeps its id until the relay is known to have it, so a tap after a lost reply repeats nothing.
 * `onStarted` is called then, which may be after a reconnection. Only one caller on a screen may give it.
 */
export function useStartGit(conversationId: string, onStarted?: () => void): StartGit {
  const relay = useRelay();
  const { route } = useLocation();
  const params = { id: conversationId };
  const unanswered = draftKey(conversationId, "unanswered");

  useResource(
    async () => {
      const waiting = relay.drafts.read<GitJob>(unanswered);
      if (onStarted && waiting && (await hasJob(relay, waiting.id))) settle(waiting);
    },
    { key: conversationId, topic: "shipping" },
  );

  function settle({ id, request }: GitJob): void {
    if (relay.drafts.read<GitJob>(unanswered)?.id !== id) return;
    relay.drafts.write(unanswered, undefined);
    const key = draftKey(conversationId, request.action);
    const typed = relay.drafts.read<ShipDraft>(key)?.message;
    if (typed === undefined || typed === request.message) relay.drafts.write(key, undefined);
    onStarted?.();
  }

  return async (request) => {
    if (relay.connection.value === "offline") throw new Error(OFFLINE);
    const earlier = relay.drafts.read<GitJob>(unanswered);
    const isRepeat = earlier && JSON.stringify(earlier.request) === JSON.stringify(request);
    const job = { id: isRepeat ? earlier.id : newId(), request };
    relay.drafts.write(unanswered, job);
    try {
      await relay.call("POST /api/conversations/:id/git", { params, body: { id: job.id, ...request } });
    } catch (error) {
      if (error instanceof Refusal && error.code !== "internal") relay.drafts.write(unanswered, undefined);
      throw error;
    }
    settle(job);
    if (request.terminal) route(terminalPath(conversationId, job.id));
  };
}

async function hasJob(relay: Relay, id: string): Promise<boolean> {
  try {
    await relay.call("GET /api/jobs/:id", { params: { id } });
    return true;
  } catch (error) {
    if (isRefusal(error, "not_found")) return false;
    throw error;
  }
}
