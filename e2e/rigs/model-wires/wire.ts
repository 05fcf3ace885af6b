export interface OfferedTool {
  name: string;
  namespace?: string;
  /** It takes one string, scripted as `{ input }`, in place of JSON arguments. */
  freeform?: boolean;
}

export interface Reply {
  model: string;
  think?: string;
  words: string[];
  /** It uses no tokens. When an agent asks for a title is a matter of chance, and must not change a cost. */
  isFree?: boolean;
  call?: OfferedTool & { id: string; input: object };
  alongside?: object[];
}

/** Marks where a stream may pause. */
export const HOLD = Symbol("hold");

export type Frame = { type?: string; [key: string]: unknown } | string | typeof HOLD;

/** One vendor's request and streaming formats. */
export interface Wire {
  path: RegExp;
  read(
    body: unknown,
    path: string,
  ): { model: string; tools: OfferedTool[]; messages: unknown[]; streams: boolean };
  frames(reply: Reply): Frame[];
  /** An answer that is not streamed. Agents ask for those only on the side. */
  whole(model: string): object;
}

export const TOKENS = { input: 100, output: 20 };

/** A frame for each word, with room to pause after the first. */
export function spoken(words: string[], frameOf: (word: string) => Frame): Frame[] {
  return words.flatMap((word, index) => (index === 0 ? [frameOf(word), HOLD] : [frameOf(word)]));
}
