import { useState } from "preact/hooks";

/** The state of a form that edits something which other devices may edit too. */
export function useEdits<Values extends object>(stored: Values) {
  const [edits, setEdits] = useState<Partial<Values>>({});
  const [saved, setSaved] = useState<{ changes: Partial<Values>; over: string }>();
  const version = JSON.stringify(stored);
  // After a save, the saved values are shown until `stored` next changes, so that the old ones do not flash
  // back.
  const awaited = saved?.over === version ? saved.changes : {};
  if (saved?.over && saved.over !== version) setSaved({ changes: {}, over: "" });

  return {
    /** What is stored, with the edits applied. */
    values: { ...stored, ...awaited, ...edits },
    edit: (changes: Partial<Values>): void => setEdits((earlier) => ({ ...earlier, ...changes })),
    /** Gives `send` only what was edited since the last save, so that another device's change is not undone. */
    async save(send: (changes: Partial<Values>) => Promise<unknown>): Promise<void> {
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
