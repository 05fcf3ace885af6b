// Each question has a flag. With no terminal to ask in, a missing flag is an error, never a yes.
import { createInterface } from "node:readline/promises";
import { Refusal } from "../../../shared/http/errors.ts";

interface Question<T> {
  text: string;
  /** The flag that answers it, such as `--via WAY`. */
  flag: string;
  /** The flag's value, if it was given. */
  given?: string;
  defaultAnswer?: string;
  /** Whether `defaultAnswer` is also used when there is no terminal. */
  optional?: boolean;
  /** Throws a Refusal that says what is expected. */
  read(answer: string): T;
}

export async function ask<T>({ text, flag, given, defaultAnswer, optional, read }: Question<T>): Promise<T> {
  if (given !== undefined) return read(given.trim());
  if (!process.stdin.isTTY) {
    if (optional && defaultAnswer !== undefined) return read(defaultAnswer);
    throw new Refusal("invalid_input", `There is no terminal in which to ask "${text}" Give ${flag}.`);
  }
  for (;;) {
    const answer = await readLine(`${text}${defaultAnswer ? ` [${defaultAnswer}]` : ""} `);
    try {
      return read(answer.trim() || (defaultAnswer ?? ""));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      console.log(error.message);
    }
  }
}

async function readLine(prompt: string): Promise<string> {
  using terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new AbortController();
  terminal.once("close", () => closed.abort());
  try {
    return await terminal.question(prompt, { signal: closed.signal });
  } catch (error) {
    if (error instanceof Error && error.name === "AbortError") {
      throw new Refusal("conflict", "Setup was cancelled. Nothing was changed.");
    }
    throw error;
  }
}

export function confirm(
  question: Omit<Question<boolean>, "given" | "read"> & { given?: boolean },
): Promise<boolean> {
  return ask({
    ...question,
    given: question.given === undefined ? undefined : question.given ? "yes" : "no",
    read(answer) {
      if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
      throw new Refusal("invalid_input", "Answer yes or no.");
    },
  });
}

/** Takes an address as people type it, with or without `https://`. */
export function readOrigin(typed: string): string {
  const text = typed.includes("://") ? typed : `https://${typed}`;
  const url = /^https:\/\/(\*\.)?[^/?#*@\s]+\/?$/i.test(text) ? URL.parse(text) : null;
  if (url) return url.origin.replace("%2A", "*");
  const expected = "Give an HTTPS address with no path, such as https://beckon.example.net";
  throw new Refusal("invalid_input", `"${typed}" will not do for a phone. ${expected}`);
}

export function listIn(answer: string): string[] {
  return answer.split(/[\s,]+/).filter((each) => each !== "");
}
