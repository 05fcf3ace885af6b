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

/** Sets one key, or removes it when `value` is undefined. Every other byte stays. */
export function withKey(path: string, text: string, keys: string[], value: unknown): string {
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
  if (value === undefined) return node?.parent ? applyEdits(text, removal(text, node.parent)) : text;
  if (node) {
    const isSame = JSON.stringify(getNodeValue(node)) === JSON.stringify(value);
    return isSame ? text : applyEdits(text, [{ ...node, content: print(value, keys.length) }]);
  }

  const outer = keys.slice(0, -1);
  const key = keys.at(-1) ?? "";
  const parent = findNodeAtLocation(root, outer);
  if (!parent) return withKey(path, text, outer, { [key]: value });
  if (parent.type !== "object")
    throw new Refusal(
      "invalid_input",
      `${path}: "${outer.join(".")}" is not an object. Mend the file and try again.`,
    );
  const line = `${newline}${step.repeat(keys.length)}${JSON.stringify(key)}: ${print(value, keys.length)}`;
  return withProperty(text, parent, line, newline + step.repeat(outer.length));
}

/** Appends a property to an object, after any comments at its end. */
function withProperty(text: string, object: Node, line: string, beforeBrace: string): string {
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
  return [
    { offset: property.offset - indent, length: property.length + indent, content: "" },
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
