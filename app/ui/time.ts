import { signal } from "@preact/signals";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const clock = formatter({ timeStyle: "short" });
const calendar = formatter({ month: "short", day: "numeric" });

/** Made at first use, because loading a locale is slow, and Home often shows no date. */
function formatter(options: Intl.DateTimeFormatOptions): (date: Date) => string {
  let made: Intl.DateTimeFormat | undefined;
  return (date) => {
    made ??= new Intl.DateTimeFormat(undefined, options);
    return made.format(date);
  };
}

/** The time, to the second. It ticks only while something on screen reads it. */
export const now = ticking(1000);
export const roughlyNow = ticking(MINUTE / 2);

function ticking(everyMs: number): { readonly value: number } {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const tick = signal(0, {
    watched() {
      timer = setInterval(() => tick.value++, everyMs);
    },
    unwatched: () => clearInterval(timer),
  });
  return {
    get value(): number {
      void tick.value;
      return Date.now();
    },
  };
}

/** "09:41" today, and "3 Mar, 09:41" on any other day. */
export function formatTime(iso: string): string {
  const date = new Date(iso);
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock(date) : `${calendar(date)}, ${clock(date)}`;
}

/** "now", "5 min", "3 h", then the date. */
export function age(iso: string): string {
  const elapsed = roughlyNow.value - Date.parse(iso);
  if (elapsed < MINUTE) return "now";
  return elapsed < DAY ? duration(elapsed) : calendar(new Date(iso));
}

export function duration(ms: number): string {
  if (ms < MINUTE) return `${Math.floor(ms / 1000)} s`;
  return ms < HOUR ? `${Math.floor(ms / MINUTE)} min` : `${Math.floor(ms / HOUR)} h`;
}
