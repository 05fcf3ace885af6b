import { hookCommand } from "../../server/cli/connect/hooks.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { bunCommand } from "../../server/platform/processes/bun-command.ts";
import { shellQuote } from "../../shared/text/shell-quote.ts";
import { startRelay } from "../rigs/relay.ts";
import { writeFiles } from "../workspace/rig.ts";
import { compare, report, timed } from "./figures.ts";

/** What a person at a terminal waits for, at each prompt and at each turn's end. */
export async function hooks(): Promise<void> {
  await using relay = await startRelay();
  writeFiles(relay.folder, { "empty.ts": "" });
  const input = { session_id: "bench", cwd: relay.folder, transcript_path: `${relay.folder}/history.jsonl` };
  const run = (command: string) => () =>
    timed(
      () =>
        Bun.spawn(["/bin/sh", "-c", command], {
          cwd: relay.folder,
          env: { ...relay.env, CLAUDE_CODE_ENTRYPOINT: "cli" },
          stdin: Buffer.from(JSON.stringify(input)),
        }).exited,
    );
  const hook = run(hookCommand(openHome(relay.home), "claude", "UserPromptSubmit"));
  const empty = run(`exec ${bunCommand("empty.ts").map(shellQuote).join(" ")}`);

  const situations = {
    "a running relay": () => undefined,
    "a stopped relay": () => process.kill(relay.pid(), "SIGSTOP"),
    "no relay": () => relay.kill(),
  };
  for (const [situation, bringAbout] of Object.entries(situations)) {
    await bringAbout();
    const [value, baseline] = await compare(41, hook, empty);
    const what = `A terminal's hook, with ${situation}`;
    report({ what, value, unit: "ms", baseline, against: "an empty Bun script", target: { most: 50 } });
  }
}
