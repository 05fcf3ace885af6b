// Runs one program with no input, collects its output, and ends every process that it started.
import { endOf } from "../../../../shared/text/clip.ts";
import { endProcessTree, treeOf, WORKER_VARIABLE } from "../../../platform/processes/process-tree.ts";
import type { ActionResult } from "../action.ts";
import type { CallContext } from "../call-context.ts";

/** How much is kept of the output's start, and again of its end. */
const KEPT_CHARACTERS = 1_000_000;
/** How long to wait for output after the exit. A process that escaped may hold the pipes open for ever. */
const DRAIN_MS = 1000;
/**
 * A shell that waits for a line from the relay and then becomes the program, without interpreting its
 * arguments. The relay sends the line once it has stored the process. So if the relay dies, the next one can
 * find and end everything that started.
 */
const START_WHEN_TOLD = ["/bin/sh", "-c", 'read -r _ && exec "$@" </dev/null', "sh"];

export interface ProcessSpec {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  timeoutSeconds: number;
}

export interface Exit {
  code: number;
  stdout: string;
  /** Both streams, in the order of their arrival. */
  output: string;
  /** The middle of `stdout` was dropped. */
  overflowed: boolean;
  timedOutAfter?: number;
}

/** Throws the signal's reason if it aborts. */
export async function runProcess(
  { argv, cwd, env, timeoutSeconds }: ProcessSpec,
  { signal, onSpawn }: Pick<CallContext, "signal" | "onSpawn">,
): Promise<Exit> {
  signal.throwIfAborted();
  const mark = crypto.randomUUID();
  const child = Bun.spawn([...START_WHEN_TOLD, ...argv], {
    cwd,
    env: { ...env, [WORKER_VARIABLE]: mark },
    stdio: ["pipe", "pipe", "pipe"],
    detached: true,
  });
  const tree = treeOf(child.pid, mark);
  const end = (): void => tree && endProcessTree(tree);
  try {
    if (tree) onSpawn(tree);
    child.stdin.write("\n");
  } finally {
    child.stdin.end();
  }

  let timedOutAfter: number | undefined;
  const timer = setTimeout(() => {
    timedOutAfter = timeoutSeconds;
    end();
  }, timeoutSeconds * 1000);
  signal.addEventListener("abort", end);

  const [stdout, both] = [createCollector(), createCollector()];
  const drained = Promise.all([drain(child.stdout, stdout, both), drain(child.stderr, both)]);
  const code = await child.exited;
  clearTimeout(timer);
  signal.removeEventListener("abort", end);
  end();
  await Promise.race([drained, Bun.sleep(DRAIN_MS)]);
  signal.throwIfAborted();
  return { code, stdout: stdout.text(), output: both.text(), overflowed: stdout.overflowed(), timedOutAfter };
}

export function resultOf({ code, output, timedOutAfter }: Exit): ActionResult {
  const ending = timedOutAfter
    ? `[It was ended after its limit of ${timedOutAfter} s. Run a smaller part.]`
    : `[Exit code ${code}]`;
  const text = `${Bun.stripANSI(output).trimEnd()}\n${ending}`.trimStart();
  return { text, isError: code !== 0, keepEnd: true };
}

type Collector = ReturnType<typeof createCollector>;

function createCollector() {
  let head = "";
  let tail = "";
  let dropped = 0;
  return {
    add(text: string): void {
      if (head.length < KEPT_CHARACTERS) head += text;
      else tail += text;
      if (tail.length < 2 * KEPT_CHARACTERS) return;
      dropped += tail.length - KEPT_CHARACTERS;
      tail = endOf(tail, KEPT_CHARACTERS);
    },
    text: (): string =>
      dropped > 0 ? `${head}\n[${dropped} characters were not kept.]\n${tail}` : head + tail,
    overflowed: (): boolean => dropped > 0,
  };
}

async function drain(stream: ReadableStream<Uint8Array>, ...collectors: Collector[]): Promise<void> {
  const decoder = new TextDecoder();
  for await (const bytes of stream) {
    const text = decoder.decode(bytes, { stream: true });
    for (const collector of collectors) collector.add(text);
  }
}
