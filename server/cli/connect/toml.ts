import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { isRecord } from "../../../shared/is-record.ts";

/** Whole lines of the file: a table's header, a key with its value, a comment or nothing. */
interface Statement {
  text: string;
  kind: "header" | "pair" | "other";
  /** The table that this header opens, or that this line belongs to. */
  table: string[];
  /** The same as `table`. For a pair, it is followed by the first part of the pair's key. */
  keys: string[];
}

export function parseToml(path: string, text: string): object {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    const remedy = "Mend it, or add the lines by hand.";
    throw new Refusal("invalid_input", `${path} is not valid TOML (${messageOf(error)}). ${remedy}`);
  }
}

export function hasTomlHeader(text: string, table: string[]): boolean {
  return statementsOf(text).some((each) => each.kind === "header" && Bun.deepEquals(each.table, table));
}

/** Sets one key of a table, which is added at the end if it is new. Every other byte stays. */
export function withTomlKey(path: string, text: string, keys: string[], value: unknown): string {
  const newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  const table = keys.slice(0, -1);
  const pair = `${keys.at(-1)} = ${inline(value)}`;
  const statements = statementsOf(text);
  const isOld = (each: Statement): boolean =>
    each.kind !== "other" && keys.every((key, at) => each.keys[at] === key);
  const inTable = statements.filter((each) => each.kind !== "other" && Bun.deepEquals(each.table, table));
  const anchor = inTable.find(isOld) ?? inTable.at(-1);
  const ended = (lines: string): string => (/(^|\n)$/.test(lines) ? lines : lines + newline);

  let edited = statements
    .map((each) => {
      if (each === anchor) return isOld(each) ? pair + tailOf(each.text) : ended(each.text) + pair + newline;
      if (!isOld(each)) return each.text;
      const tail = tailOf(each.text);
      return tail.includes("#") ? tail : "";
    })
    .join("");
  if (!anchor) edited = `${ended(edited)}${edited && newline}[${table.join(".")}]${newline}${pair}${newline}`;

  // The edit above goes wrong if the table was written inline or with dotted keys, so check the result.
  if (!Bun.deepEquals(tryParse(edited), withValue(parseToml(path, text), keys, value))) {
    const remedy = "Run this without --write, and add the lines by hand.";
    throw new Refusal("conflict", `${path} cannot be edited safely. ${remedy}`);
  }
  return edited;
}

/** Removes a table with all that is in it, and the blank line that `withTomlKey` put before it. Comments stay. */
export function withoutTomlTable(path: string, text: string, table: string[]): string {
  const isOld = (each: Statement | undefined): boolean =>
    each !== undefined && each.kind !== "other" && table.every((key, at) => each.keys[at] === key);
  const edited = statementsOf(text)
    .filter((each, at, all) => !isOld(each) && !(each.text.trim() === "" && isOld(all[at + 1])))
    .map((each) => each.text)
    .join("");
  const left = table.reduce(
    (inner: unknown, key) => (isRecord(inner) ? inner[key] : undefined),
    parseToml(path, edited),
  );
  if (left === undefined) return edited;
  throw new Refusal(
    "conflict",
    `${path} cannot be edited safely. Remove "${table.join(".")}" from it by hand.`,
  );
}

/** A string or an array may span lines, so lines are collected until they parse as one statement. */
function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let gathered = "";
  for (const line of text.split(/(?<=\n)/)) {
    gathered += line;
    const parsed = tryParse(gathered);
    if (!parsed) continue;
    const path = pathOf(parsed);
    if (gathered.trimStart().startsWith("[")) {
      table = path;
      statements.push({ text: gathered, kind: "header", table, keys: table });
    } else {
      const kind = path.length > 0 ? "pair" : "other";
      statements.push({ text: gathered, kind, table, keys: [...table, ...path.slice(0, 1)] });
    }
    gathered = "";
  }
  return statements;
}

/** The comment and the line ending after a statement. */
function tailOf(statement: string): string {
  const starts = [...statement.matchAll(/[ \t]*(#|\r?\n$|$)/g)].map(({ index }) => index);
  return statement.slice(starts.find((index) => tryParse(statement.slice(0, index))));
}

function tryParse(text: string): object | undefined {
  try {
    return Bun.TOML.parse(text);
  } catch {
    return undefined;
  }
}

function pathOf(table: unknown): string[] {
  const [first] = isRecord(table) ? Object.entries(table) : [];
  return first ? [first[0], ...pathOf(first[1])] : [];
}

function withValue(table: unknown, [key, ...inner]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const entries: Record<string, unknown> = { ...(table as object) };
  return { ...entries, [key]: withValue(entries[key], inner, value) };
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, each]) => `${key} = ${inline(each)}`);
  return `{ ${pairs.join(", ")} }`;
}
