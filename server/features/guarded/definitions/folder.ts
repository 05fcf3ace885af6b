import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, Refusal } from "../../../../shared/http/errors.ts";
import { readSettingsText } from "../../../platform/files/text-file.ts";
import { snakeCase } from "./tool-file.ts";

export type Source = "shipped" | "own";

/** A file and what it says, or what is wrong with it. */
export type Definition<T> = { name: string; key: string; file: string; source: Source } & (
  | { value: T; problem?: undefined }
  | { value?: undefined; problem: string }
);

export type Parse<T> = (file: string, text: string) => T;

/** Gives a reader of a folder's definitions as they are now. It parses only the files that have changed. */
export function folderReader<T>(folder: string, source: Source, parse: Parse<T>): () => Definition<T>[] {
  const known = new Map<string, { stamp: string; definition: Definition<T> }>();

  function load(file: string): Definition<T> {
    const name = stemOf(file);
    const facts = { name, key: snakeCase(name), file, source };
    try {
      if (!existsSync(file)) throw new Error("it is a link to nothing");
      return { ...facts, value: parse(file, readSettingsText(file)) };
    } catch (error) {
      const unreadable = `${file} cannot be read (${messageOf(error)}). Mend or remove it.`;
      return { ...facts, problem: error instanceof Refusal ? error.message : unreadable };
    }
  }

  function read(file: string): Definition<T> {
    const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
    const earlier = known.get(file);
    if (earlier?.stamp === stamp) return earlier.definition;
    const definition = load(file);
    known.set(file, { stamp, definition });
    return definition;
  }

  return () => {
    // Editors and macOS leave files of their own that begin with a dot.
    const names = existsSync(folder)
      ? readdirSync(folder).filter((name) => /^[^.].*\.json$/i.test(name))
      : [];
    const definitions = names.sort().map((name) => read(join(folder, name)));
    return definitions.map((definition) => withoutTwin(definition, definitions));
  };
}

export function stemOf(file: string): string {
  return basename(file).slice(0, -".json".length);
}

function withoutTwin<T>(definition: Definition<T>, all: Definition<T>[]): Definition<T> {
  const twin = all.find((other) => other !== definition && other.key === definition.key);
  if (!twin) return definition;
  const problem = `${definition.file} and ${twin.file} have the same name. Remove one.`;
  return { ...definition, value: undefined, problem };
}
