import type { VNode } from "preact";
import {
  nameOf,
  type RunState,
  type ScheduleRun,
  type ScheduleSummary,
} from "../../../shared/features/schedules.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, type Resource, useResource } from "../../ui/resource.tsx";
import { NEW_SCHEDULE, schedulePath } from "./paths.ts";
import { formatRunTime, whenInWords } from "./times.ts";

const STATE_WORDS: Record<RunState, string> = {
  queued: "Queued",
  working: "Working",
  waiting: "Needs you",
  finished: "Finished",
  stopped: "Stopped",
  failed: "Failed",
  interrupted: "Interrupted",
  skipped: "Skipped",
  not_started: "Could not start",
  deleted: "Ran, and was deleted",
};
const TROUBLED: RunState[] = ["waiting", "failed", "interrupted", "skipped", "not_started"];

/** A run's state and a hold follow from other things, so a change to those fetches the list again too. */
export function useSchedules(): Resource<ScheduleSummary[]> {
  const relay = useRelay();
  const { latestFirst, revisions } = relay.overview;
  const { teamwork, settings, peers } = revisions.value;
  const states = latestFirst.value.map(({ state, archived, hold, turn }) => [
    state,
    archived,
    hold,
    turn?.id,
  ]);
  return useResource(async () => (await relay.call("GET /api/schedules")).schedules, {
    topic: "schedules",
    refreshOn: JSON.stringify([teamwork, settings, peers, states]),
  });
}

export function SchedulesSection(): VNode {
  const relay = useRelay();
  return (
    <>
      <a class="button primary" href={relay.link(schedulePath(NEW_SCHEDULE))}>
        <Icon name="plus" /> New schedule
      </a>
      <Fetched from={useSchedules()}>
        {(schedules) =>
          schedules.length === 0 ? (
            <Empty title="Nothing is scheduled">
              <p>
                Have an agent do something at set times, such as weekdays at 9. Each result waits on Home.
              </p>
            </Empty>
          ) : (
            schedules.map((schedule) => <ScheduleRows key={schedule.id} schedule={schedule} />)
          )
        }
      </Fetched>
    </>
  );
}

/** A schedule, which leads to its editor, above its last run. A miss is followed by the last run that did start. */
export function ScheduleRows({ schedule }: { schedule: ScheduleSummary }): VNode {
  const relay = useRelay();
  const { id, fresh, conversationTitle, setBy, nextAt, held, problem, runs } = schedule;
  const place = fresh
    ? `A new conversation in ${folderName(fresh.cwd)}`
    : conversationTitle && `In “${conversationTitle}”`;
  const started = runs.find(({ conversationId }) => conversationId);
  return (
    <ul class="group schedule">
      <li>
        <a class="row" href={relay.link(schedulePath(id))}>
          <RowText title={<bdi>{nameOf(schedule)}</bdi>}>
            <span>{whenInWords(schedule)}</span>
            {nextAt && !held && <span>Next: {formatRunTime(nextAt)}</span>}
            <span>{[place, setBy && `set by ${setBy}`].filter(Boolean).join(" · ")}</span>
            {problem && <span class="warning">{problem}</span>}
          </RowText>
          {!nextAt && <span class="tag warning">Paused</span>}
          <Icon name="next" />
        </a>
      </li>
      {runs
        .filter((run, index) => index === 0 || run === started)
        .map((run) => (
          <RunRow key={run.id} run={run} />
        ))}
    </ul>
  );
}

export function RunRow({ run: { at, state, conversationId, detail } }: { run: ScheduleRun }): VNode {
  const title = (
    <>
      <span class={TROUBLED.includes(state) ? "warning" : undefined}>{STATE_WORDS[state]}</span> ·{" "}
      {formatRunTime(at)}
    </>
  );
  const words = <RowText title={title}>{detail && <bdi>{detail}</bdi>}</RowText>;
  return (
    <li class="schedule-run">
      {conversationId ? (
        <a class="row" href={conversationPath(conversationId)}>
          {words}
          <Icon name="next" />
        </a>
      ) : (
        <p class="row">{words}</p>
      )}
    </li>
  );
}
