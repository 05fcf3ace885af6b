import { useState } from "preact/hooks";

export interface Edits<Values> {
  /** What is stored, with the edits laid over it. */
  values: Values;
  edit(changes: Partial<Values>): void;
  /** Gives `send` only what was edited since the last save, so that another device's change is not undone. */
  save(send: (changes: Partial<Values>) => Promise<unknown>): Promise<void>;
  isSaved: boolean;
}

/** The state of a form that edits something which other devices may edit too. */
export function useEdits<Values extends object>(stored: Values): Edits<Values> {
  const [edits, setEdits] = useState<Partial<Values>>({});
  const [saved, setSaved] = useState<{ changes: Partial<Values>; over: string }>();
  const version = JSON.stringify(stored);
  // What was saved is shown until the stored values have caught up, and never again.
  const awaited = saved?.over === version ? saved.changes : {};
  if (saved?.over && saved.over !== version) setSaved({ changes: {}, over: "" });

  return {
    values: { ...stored, ...awaited, ...edits },
    edit: (changes) => setEdits((earlier) => ({ ...earlier, ...changes })),
    async save(send) {
      await send(edits);
      setSaved({ changes: { ...awaited, ...edits }, over: version });
      setEdits((now) => {
        const typedMeanwhile = Object.entries(now).filter(
          ([key, value]) => value !== edits[key as keyof Values],
        );
        return Object.fromEntries(typedMeanwhile) as Partial<Values>;
      });
    },
    isSaved: saved !== undefined && Object.keys(edits).length === 0,
  };
}
