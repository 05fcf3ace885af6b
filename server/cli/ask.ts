import { parseArgs } from "node:util";
import * as z from "zod";
import { Refusal } from "../../shared/http/errors.ts";
import type { RpcFrame } from "../agents/mcp/rpc.ts";
import { openHome } from "../platform/config/home.ts";
import { openAttachedBridge } from "./attached.ts";

const EXIT = { answered: 0, failed: 1, unanswered: 2 };

const resultSchema = z.object({
  content: z.array(z.object({ text: z.string() })),
  structuredContent: z
    .object({ answers: z.array(z.object({ answer: z.string() })), timedOut: z.boolean(), reason: z.string() })
    .partial()
    .optional(),
});

export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      choice: { type: "string", multiple: true },
      multiple: { type: "boolean" },
      note: { type: "string" },
    },
  });
  const [question] = positionals;
  if (!question?.trim() || positionals.length > 1) {
    throw new Refusal(
      "invalid_input",
      'Give one question, in quotes: beckon ask "Deploy now?" --choice Yes --choice No',
    );
  }

  // A script compares the answer with one label, so several choices are allowed only with --multiple.
  const questions = [
    { question, note: values.note, options: values.choice, multiSelect: values.multiple ?? false },
  ];
  const call: RpcFrame = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "ask_user", arguments: { questions } },
  };
  const { bridge, exit } = openAttachedBridge(openHome(), "Script");
  let code = EXIT.failed;
  await bridge.receive(call, async (frame) => {
    code = await report(frame);
  });
  await exit(code);
}

async function report(frame: RpcFrame): Promise<number> {
  const result = resultSchema.safeParse(frame.result).data;
  const { answers, timedOut, reason } = result?.structuredContent ?? {};
  if (timedOut || reason !== undefined) {
    console.error(
      timedOut ? "beckon: The card expired without an answer." : `beckon: The card was closed. ${reason}`,
    );
    return EXIT.unanswered;
  }
  if (!answers?.[0]) {
    console.error(`beckon: ${result?.content[0]?.text ?? frame.error?.message}`);
    return EXIT.failed;
  }
  await Bun.write(Bun.stdout, `${answers[0].answer}\n`);
  return EXIT.answered;
}
