import type { VNode } from "preact";
import { RowText } from "../../ui/option.tsx";

const NEARLY_FULL = 0.9;
const percent = new Intl.NumberFormat(undefined, { style: "percent" });

interface MeterProps {
  label: string;
  /** From 0 to 1. Left out, it was not reported. */
  used?: number;
  note?: string;
}

/** A row of a `.group` that shows how much of something is used. */
export function Meter({ label, used, note }: MeterProps): VNode {
  if (used === undefined) return <Figure label={label} note={note} />;
  return (
    <div class="row wraps meter">
      <RowText title={label}>{note}</RowText>
      <span class={used >= NEARLY_FULL ? "urgent" : undefined}>{percent.format(used)} used</span>
      <progress class={used >= NEARLY_FULL ? "full" : undefined} aria-label={label} value={used} />
    </div>
  );
}

export function Figure({ label, note, value }: { label: string; note?: string; value?: string }): VNode {
  return (
    <div class="row">
      <RowText title={label}>{note}</RowText>
      <span class={value === undefined ? "muted" : undefined}>{value ?? "Not reported"}</span>
    </div>
  );
}
