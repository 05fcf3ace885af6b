import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CallOutcome, Decision, LoggedCall } from "../../shared/toolbox.ts";
import { call } from "../sync/session.ts";
import { Empty } from "../ui/feedback.tsx";
import { Fetched, useResource } from "../ui/resource.tsx";
import { moment } from "../ui/time.ts";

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

/** Every page is fetched again after a change, since a call's line changes as it goes on. */
async function fetchCalls(pages: number): Promise<{ calls: LoggedCall[]; more: boolean }> {
  const calls: LoggedCall[] = [];
  let more = true;
  for (let fetched = 0; fetched < pages && more; fetched++) {
    const page = await call("GET /api/tools/calls", { query: { before: calls.at(-1)?.number } });
    calls.push(...page.calls);
    more = page.more;
  }
  return { calls, more };
}

export function CallLog(): VNode {
  const [pages, setPages] = useState(1);
  const log = useResource(() => fetchCalls(pages), { topic: "tools", key: pages });
  return (
    <Fetched from={log}>
      {({ calls, more }) => (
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
          {more && (
            <button type="button" class="button plain" onClick={() => setPages(pages + 1)}>
              Show more
            </button>
          )}
        </>
      )}
    </Fetched>
  );
}

function CallRow({ logged }: { logged: LoggedCall }): VNode {
  const { decision, outcome, enforcement, summary, reason } = logged;
  const facts = [outcome && outcomeWords[outcome], enforcement].filter(Boolean);
  return (
    <li>
      <a class="row tool-call-line" href={`/c/${logged.conversationId}`}>
        <small>
          {logged.conversationTitle} · {moment(logged.at)}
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
