// A request in the terms that rules are matched against. A worker works it out, and the relay stores it with the card.
import * as z from "zod";

/** A shell word: its value, or as `glob` its source if the shell would expand it to file names or a home folder. */
const wordSchema = z.union([z.string(), z.object({ glob: z.string() })]);
export type Word = z.infer<typeof wordSchema>;

const targetSchema = z.union([
  /** A null word is known only when the command runs, as a variable or a substitution is. */
  z.object({ words: z.array(wordSchema.nullable()) }),
  /** With its port, if that is not the usual one. It `isGuess` if it is only mentioned. */
  z.object({ host: z.string(), isGuess: z.boolean().optional() }),
  /** An MCP tool, as `server/name`. */
  z.object({ tool: z.string() }),
]);
export type Target = z.infer<typeof targetSchema>;

/** Where it stands in the command. */
const spanSchema = z.tuple([z.number(), z.number()]).optional();

export const subjectSchema = z.object({
  /** An allow rule must cover each of these. `suggestion` is the pattern to offer for it. */
  parts: z.array(
    z.object({
      target: targetSchema,
      span: spanSchema,
      suggestion: z.string().optional(),
      /** It has an argument that no wildcard stands for, such as a file outside the project. */
      needsExactRule: z.boolean().optional(),
    }),
  ),
  /** What no allow rule can cover. `what` completes "No rule covers …". */
  obstacles: z.array(z.object({ what: z.string().optional(), span: spanSchema })),
  /** All that it may run or reach, however deeply nested. Deny rules are matched against these. */
  reach: z.array(targetSchema),
});
export type Subject = z.infer<typeof subjectSchema>;

/** A subject that deny rules can refuse, and that no allow rule covers. */
export function onlyDeniable(reach: Target[]): Subject {
  return { parts: [], obstacles: [{}], reach };
}
