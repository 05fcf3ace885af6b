// jsonc-parser's own `modify` reformats the lines beside an edit, and drops the comments beside a removed key.
import {
  applyEdits,
  createScanner,
  type Edit,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  parseTree,
} from "jsonc-parser";
import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { parseSettingsFile } from "./json-file.ts";

/** A number is a place in a list. */
export type JsonPath = (string | number)[];

/**
 * Sets one key, or removes it when `value` is undefined. A place past a list's end adds to it. Every other byte stays.
 * With `isRemovable`, what closes on the line of its last member stays that way, so `withoutKey` leaves no trace.
 */
export function withKey(
  path: string,
  text: string,
  keys: JsonPath,
  value: unknown,
  isRemovable = false,
): string {
  parseSettingsFile(path, text, z.looseObject({}));
  const newline = /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) {
    const gap = /(^|[\r\n])$/.test(text) ? "" : newline;
    return value === undefined ? text : withKey(path, `${text}${gap}{}${newline}`, keys, value);
  }

  const step = /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
  const print = (json: unknown, depth: number): string =>
    JSON.stringify(json, null, step).replaceAll("\n", newline + step.repeat(depth));
  const node = findNodeAtLocation(root, keys);
  const member = node?.parent?.type === "property" ? node.parent : node;
  if (value === undefined) return member?.parent ? applyEdits(text, removal(text, member)) : text;
  if (node) {
    const isSame = JSON.stringify(getNodeValue(node)) === JSON.stringify(value);
    return isSame ? text : applyEdits(text, [{ ...node, content: print(value, keys.length) }]);
  }

  const outer = keys.slice(0, -1);
  const key = keys.at(-1) ?? "";
  const parent = findNodeAtLocation(root, outer);
  const isList = typeof key === "number";
  if (!parent) return withKey(path, text, outer, isList ? [value] : { [key]: value }, isRemovable);
  if (parent.type !== (isList ? "array" : "object"))
    throw new Refusal(
      "invalid_input",
      `${path}: "${outer.join(".")}" is not ${isList ? "a list" : "an object"}. Mend the file and try again.`,
    );
  const name = isList ? "" : `${JSON.stringify(key)}: `;
  const last = parent.children?.at(-1);
  if (isRemovable && last && /^[ \t]*$/.test(text.slice(endOf(last), endOf(parent) - 1)))
    return applyEdits(text, [
      { offset: endOf(last), length: 0, content: `, ${name}${JSON.stringify(value)}` },
    ]);
  const line = `${newline}${step.repeat(keys.length)}${name}${print(value, keys.length)}`;
  return withMember(text, parent, line, newline + step.repeat(outer.length));
}

/** Removes one key, and then each list or object around it that has nothing left in it, not even a comment. */
export function withoutKey(path: string, text: string, keys: JsonPath): string {
  const edited = withKey(path, text, keys, undefined);
  const outer = keys.slice(0, -1);
  const root = parseTree(edited, [], { allowTrailingComma: true });
  const around = root && findNodeAtLocation(root, outer);
  if (edited === text || !around || edited.slice(around.offset + 1, endOf(around) - 1).trim()) return edited;
  return outer.length > 0
    ? withoutKey(path, edited, outer)
    : applyEdits(edited, [{ ...around, content: "{}" }]);
}

/** Appends to an object or a list, after any comments at its end. */
function withMember(text: string, object: Node, line: string, beforeBrace: string): string {
  const brace = endOf(object) - 1;
  const at = text.slice(0, brace).trimEnd().length;
  const lineEnd = at + text.slice(at, brace).search(/[\r\n]|$/);
  const last = object.children?.at(-1);
  const hasTrailingComma = last && commaAfter(text, last) !== undefined;
  const head =
    last && !hasTrailingComma
      ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), lineEnd)}`
      : text.slice(0, lineEnd);
  return (
    head + line + (hasTrailingComma ? "," : "") + (lineEnd === brace ? beforeBrace : "") + text.slice(lineEnd)
  );
}

function removal(text: string, property: Node): Edit[] {
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const isAlone = /^,?[ \t]*[\r\n]/.test(text.slice(endOf(property)));
  const indent = (isAlone && /(\r\n|\r|\n)[ \t]*$/.exec(text.slice(0, property.offset))?.[0].length) || 0;
  const isAfterComma = comma === property.offset - 2 && text[property.offset - 1] === " ";
  const before = isAfterComma ? 1 : indent;
  return [
    { offset: property.offset - before, length: property.length + before, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ];
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}
