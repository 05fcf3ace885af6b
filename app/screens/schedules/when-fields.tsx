import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { scheduleLimits } from "../../../shared/features/schedules.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { verbatim } from "../../ui/form.tsx";
import { toggled } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";
import {
  cronOf,
  DAY_NAMES,
  deviceZone,
  everyInWords,
  formatRunTime,
  HOUR_STEPS,
  type Times,
  timesOf,
  WEEK,
  whenInWords,
} from "./times.ts";

interface WhenProps {
  /** Undefined while an agent's schedule keeps its interval or its single time. */
  cron: string | undefined;
  timeZone: string;
  /** Those times in words, for a schedule that has them. */
  asSet?: string;
  /** Runs that each start a conversation must be further apart. */
  isFresh: boolean;
  onChange(change: { cron?: string; timeZone?: string }): void;
}

const MONTH_DAYS = Array.from({ length: 31 }, (_, index) => index + 1);

export function WhenFields({ cron, timeZone, asSet, isFresh, onChange }: WhenProps): VNode {
  const [wantsCron, setWantsCron] = useState(false);
  const times = cron === undefined ? undefined : timesOf(cron);
  const kind = cron === undefined ? "asSet" : (!wantsCron && times?.kind) || "cron";
  const set = (next: Times): void => onChange({ cron: cronOf(next) });

  function choose(chosen: string): void {
    const time = times && "time" in times ? times.time : "09:00";
    setWantsCron(chosen === "cron");
    if (chosen === "asSet") onChange({ cron: undefined, timeZone: undefined });
    else if (chosen === "hours") set({ kind: chosen, hours: 4 });
    else if (chosen === "monthly") set({ kind: chosen, day: 1, time });
    else if (chosen === "days" || cron === undefined) set({ kind: "days", days: WEEK.slice(0, 5), time });
  }

  function typeCron(typed: string): void {
    // Otherwise the field would give way to the plain controls as soon as they could show what is typed.
    setWantsCron(true);
    onChange({ cron: typed });
  }

  return (
    <div class="stack">
      <label class="field">
        When
        <select value={kind} onChange={(event) => choose(event.currentTarget.value)}>
          {asSet && <option value="asSet">{asSet}, as it was set</option>}
          <option value="days">On days of the week</option>
          <option value="hours">Every few hours</option>
          <option value="monthly">Monthly</option>
          <option value="cron">By a cron expression</option>
        </select>
      </label>
      {kind !== "cron" && times && <PlainControls times={times} onChange={set} />}
      {kind === "cron" && (
        <label class="field">
          Cron expression
          <small>Minute, hour, day, month and weekday</small>
          <input
            {...verbatim}
            maxLength={scheduleLimits.cronCharacters}
            value={cron}
            onInput={(event) => typeCron(event.currentTarget.value)}
          />
        </label>
      )}
      {cron !== undefined && (
        <>
          <select
            aria-label="Time zone"
            value={timeZone}
            onChange={(event) => onChange({ timeZone: event.currentTarget.value })}
          >
            {[...new Set([deviceZone(), timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])].map(
              (zone) => (
                <option key={zone} value={zone}>
                  {zone.replaceAll("_", " ")}
                  {zone === deviceZone() && " (this device's time)"}
                </option>
              ),
            )}
          </select>
          {cron.trim() && <NextRuns cron={cron} timeZone={timeZone} fresh={isFresh} />}
        </>
      )}
    </div>
  );
}

function PlainControls({ times, onChange }: { times: Times; onChange(times: Times): void }): VNode {
  if (times.kind === "hours") {
    return (
      <select
        aria-label="How often"
        value={times.hours}
        onChange={(event) => onChange({ ...times, hours: Number(event.currentTarget.value) })}
      >
        {HOUR_STEPS.map((hours) => (
          <option key={hours} value={hours}>
            {everyInWords(hours * 60)}
          </option>
        ))}
      </select>
    );
  }
  return (
    <>
      {times.kind === "days" ? (
        <fieldset class="schedule-days" aria-label="Days">
          {WEEK.map((day) => {
            const isOn = times.days.includes(day);
            const days = toggled(times.days, day, !isOn);
            return (
              <button
                key={day}
                type="button"
                class={isOn ? "button primary" : "button"}
                aria-pressed={isOn}
                onClick={() => days.length > 0 && onChange({ ...times, days })}
              >
                {DAY_NAMES[day]?.slice(0, 3)}
              </button>
            );
          })}
        </fieldset>
      ) : (
        <select
          aria-label="Day of the month"
          value={times.day}
          onChange={(event) => onChange({ ...times, day: Number(event.currentTarget.value) })}
        >
          {MONTH_DAYS.map((day) => (
            <option key={day} value={day}>
              Day {day}
              {day > 28 && ", in months that have it"}
            </option>
          ))}
        </select>
      )}
      <input
        type="time"
        aria-label="Time"
        value={times.time}
        onInput={({ currentTarget: { value } }) => value && onChange({ ...times, time: value })}
      />
    </>
  );
}

/** The relay works the times out, so they are the ones that it will keep to. */
function NextRuns(query: { cron: string; timeZone: string; fresh: boolean }): VNode {
  const relay = useRelay();
  const { value, problem } = useResource(() => relay.call("GET /api/schedules/times", { query }), {
    key: JSON.stringify(query),
  });
  // The header says so already, and Save will.
  if (problem && relay.connection.value !== "offline") return <Problem>{problem}</Problem>;
  const isElsewhere = query.timeZone !== deviceZone();
  return (
    <p class="hint schedule-next" role="status">
      <b>{whenInWords(query)}</b>
      {value?.times.map((time, index) => (
        <span key={time}>
          {index === 0 ? "Next" : "Then"}: {formatRunTime(time)}
          {index === 0 && isElsewhere && ", on this device's clock"}
        </span>
      ))}
    </p>
  );
}
