import {
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import * as z from "zod";
import { Refusal } from "../../shared/errors.ts";

/** Reads JSON as people save it, with comments and trailing commas. An error names the file, line and key. */
export function parseJsonFile<T>(path: string, text: string, schema: z.ZodType<T>): T {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const refuse = (offset: number, problem: string): Refusal => {
    const line = text.slice(0, offset).split(/\r\n|\r|\n/).length;
    return new Refusal("invalid_input", `${path}, line ${line}: ${problem}. Mend the file and try again.`);
  };

  const [syntax] = errors;
  if (syntax) {
    const words = printParseErrorCode(syntax.error).replace(/\B[A-Z]/g, " $&");
    const found = text.slice(syntax.offset, syntax.offset + syntax.length);
    const hint = /^['‘’“”]/.test(found) ? '; JSON needs straight double quotes (")' : "";
    throw refuse(syntax.offset, `not valid JSON (${words.toLowerCase()})${hint}`);
  }

  const result = schema.safeParse(tree ? getNodeValue(tree) : {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const keys = (issue?.path ?? []).filter((key) => typeof key !== "symbol");
  const node = tree && findNodeAtLocation(tree, keys);
  throw refuse(node?.offset ?? 0, `${keys.length > 0 ? `"${keys.join(".")}": ` : ""}${issue?.message}`);
}

/** Sets one key, or removes it when `value` is undefined. The rest stays as written, comments included. */
export function withKey(path: string, text: string, keys: string[], value: unknown): string {
  parseJsonFile(path, text, z.looseObject({}));
  return applyEdits(
    text,
    modify(text, keys, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
  );
}
