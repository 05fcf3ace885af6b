import { mkdirSync, watch } from "node:fs";
import { log, logged } from "../../../platform/config/log.ts";
import type { Catalog } from "./catalog.ts";

/** An editor saves in several steps. */
const SETTLE_MS = 100;

/**
 * Calls read the files afresh, so this is only for telling people and agents. `onChange` gets the problems
 * that are new. Returns the function that ends it.
 */
export function watchCatalog(catalog: Catalog, onChange: (problems: string[]) => void): () => void {
  let known = catalog.problems();
  let timer: Timer | undefined;

  const review = logged("reading the tool files", () => {
    const problems = catalog.problems();
    onChange(problems.filter((problem) => !known.includes(problem)));
    known = problems;
  });

  function soon(): void {
    clearTimeout(timer);
    timer = setTimeout(review, SETTLE_MS);
  }

  const watchers = Object.values(catalog.ownFolders).flatMap((folder) => {
    const complain = (error: unknown): void =>
      log(`Cannot watch ${folder}. Edits count from the next call`, error);
    try {
      mkdirSync(folder, { recursive: true });
      return watch(folder, soon).on("error", complain);
    } catch (error) {
      complain(error);
      return [];
    }
  });
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}
