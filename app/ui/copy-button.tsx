import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

const OUTCOME_SHOWN_MS = 2000;

interface CopyButtonProps {
  text?(): string;
  label?: string;
  look?: "plain" | "primary";
}

export function CopyButton({ text, label = "Copy", look = "plain" }: CopyButtonProps): VNode {
  const { outcome, copy } = useCopying(() => text?.() ?? "");
  return (
    <button type="button" class={`button ${look}`} aria-live="polite" disabled={!text} onClick={copy}>
      {outcome ?? label}
    </button>
  );
}

/** `outcome` says for a moment whether it worked. */
export function useCopying(text: () => string): { outcome?: string; copy(): Promise<void> } {
  const [outcome, setOutcome] = useState<string>();

  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(undefined), OUTCOME_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text());
      setOutcome("Copied");
    } catch {
      // The clipboard needs HTTPS and the browser's permission.
      setOutcome("Select it to copy");
    }
  }

  return { outcome, copy };
}
