import type { VNode } from "preact";
import type { CallOutcome, Decision, LoggedCall } from "../../../shared/features/guarded.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Empty } from "../../ui/feedback.tsx";
import { FetchedPages, type Page } from "../../ui/fetched-pages.tsx";
import { formatTime } from "../../ui/time.ts";

const decisionWords: Record<Decision, string> = {
  passed: "Passed",
  granted: "Passed on a standing approval",
  asking: "Waiting for you",
  allowed: "You allowed it",
  denied: "Denied",
  refused: "Refused",
};

const outcomeWords: Record<CallOutcome, string> = {
  running: "running",
  done: "done",
  failed: "failed",
  stopped: "stopped",
  unknown: "outcome unknown: the relay restarted",
};

async function fetchCalls(relay: Relay, before: number | undefined): Promise<Page<LoggedCall, number>> {
  const { calls, more } = await relay.call("GET /api/tools/calls", { query: { before } });
  return { rows: calls, next: more ? calls.at(-1)?.number : undefined };
}

export function CallLog(): VNode {
  const relay = useRelay();
  return (
    <FetchedPages from={[relay]} topic="tools" load={fetchCalls} timeOf={({ at }) => at}>
      {(calls) => (
        <>
          {calls.length === 0 && (
            <Empty title="No calls yet">
              <p>Each call in a guarded conversation is listed here, with what was decided.</p>
            </Empty>
          )}
          <ul class="group" aria-label="Calls">
            {calls.map((logged) => (
              <CallRow key={logged.number} logged={logged} />
            ))}
          </ul>
        </>
      )}
    </FetchedPages>
  );
}

function CallRow({ logged }: { logged: LoggedCall }): VNode {
  const { decision, outcome, enforcement, summary, reason } = logged;
  const facts = [outcome && outcomeWords[outcome], enforcement].filter(Boolean);
  return (
    <li>
      <a class="row tool-call-line" href={`/c/${logged.conversationId}`}>
        <small>
          {logged.conversationTitle} · {formatTime(logged.at)}
        </small>
        <span class="row-title">{logged.tool}</span>
        {summary && <code>{summary}</code>}
        <small>
          <b class={["denied", "refused"].includes(decision) ? "urgent" : undefined}>
            {decisionWords[decision]}
          </b>
          {facts.map((fact) => ` · ${fact}`)}
        </small>
        {reason && <small>{reason}</small>}
      </a>
    </li>
  );
}
