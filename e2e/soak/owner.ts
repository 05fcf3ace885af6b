// What the soak's owner does besides answering cards. Each activity gives a step, which the soak takes again and again.
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../shared/text/shell-quote.ts";
import { standInTerminal } from "../handover/stand-in-terminal.ts";
import { makeRepository } from "../jobs/rig.ts";
import { until } from "../rigs/until.ts";
import { git } from "../workspace/rig.ts";
import { agentOf, signal } from "./kills.ts";
import type { Entry, Files, Rule } from "./ledger.ts";
import { type Machine, PROGRAMS } from "./machine.ts";
import type { Random } from "./random.ts";

export type Step = () => Promise<void>;
export type Activity = (machine: Machine, random: Random) => Promise<Step>;

const CARDS_A_PROMPT = 9;

async function openConversation(machine: Machine, cwd = machine.relay.folder) {
  const { relay, command, note } = machine;
  const { id } = await relay.createConversation("soak", { cwd });
  const path = `/api/conversations/${id}`;
  let sent = 0;

  async function send(task: string): Promise<{ name: string; messageId: string }> {
    const [name, messageId] = [`prompt-${id.slice(0, 8)}-${sent++}`, crypto.randomUUID()];
    await command("POST", `${path}/messages`, { id: messageId, text: `${name} with ${task}` });
    note({ sent: name });
    return { name, messageId };
  }

  return {
    id,
    path,
    send,
    queued: () =>
      relay.query("SELECT 1 FROM prompts WHERE conversation_id = ? AND state = 'queued'", id).length,
    untilResting: () => until(() => isResting(machine, id), `conversation ${id} to rest`),
  };
}

/** An agent that is killed before its first word fails its turn, which holds the queue until the owner lets it go on. */
export async function isResting({ command }: Machine, id: string): Promise<boolean> {
  const { state, hold } = (await command("GET", `/api/conversations/${id}`)).body;
  if (hold) await command("POST", `/api/conversations/${id}/resume`, { id: crypto.randomUUID() });
  return !hold && (state === "idle" || state === "failed");
}

/** Keeps two prompts waiting, so that kills find a queue whose order matters. It cancels some, often at the last moment. */
export const prompting: Activity = async (machine, random) => {
  const { id, path, send, queued } = await openConversation(machine);
  return async () => {
    await Bun.sleep(100);
    if (
      machine.relay.query("SELECT 1 FROM conversations WHERE id = ? AND queue_hold NOT NULL", id).length > 0
    )
      await isResting(machine, id);
    if (queued() >= 2) return;
    const { name, messageId } = await send(`${CARDS_A_PROMPT} cards`);
    if (random.below(5) > 0) return;
    await Bun.sleep(random.below(1000));
    const { status } = await machine.command("DELETE", `${path}/messages/${messageId}`, undefined, 409);
    if (status === 200) machine.note({ cancelled: name });
  };
};

/**
 * Has an agent go to work by itself. Its worker takes five seconds of silence for the end of that, so most such turns
 * are stopped after their last words. One in ten is left to end, and another is crossed by a prompt.
 */
export const waking: Activity = async (machine) => {
  const { relay, command } = machine;
  const { id, path, send, untilResting } = await openConversation(machine);
  const worker = () => relay.workers().find(({ conversationId }) => conversationId === id)?.pid;
  const lastWords = "SELECT 1 FROM items WHERE conversation_id = ? AND text LIKE '%woken-%$%'";
  let made = 0;
  return async () => {
    const ending = ["crossed", "left"][9 - (made++ % 10)] ?? "stopped";
    await send("1 cards");
    await untilResting();
    const [pid, before] = [worker(), relay.query(lastWords, id).length];
    if (!signal(agentOf(pid), "SIGUSR2")) return;
    if (ending === "crossed") await send("1 cards");
    else
      await until(
        () => relay.query(lastWords, id).length > before || worker() !== pid,
        "a woken agent's last words",
      );
    const { turn } = (await command("GET", path)).body;
    if (ending === "stopped" && turn && worker() === pid)
      await command("POST", `${path}/stop`, { id: crypto.randomUUID(), turnId: turn.id });
    await untilResting();
  };
};

/** Adds a rule and removes it again, while the agents ask for what it covers. */
export const ruling: Activity = async ({ relay, command, note }, random) => {
  let made = 0;
  return async () => {
    const rule: Rule = { program: random.pick(PROGRAMS), effect: made++ % 2 === 0 ? "allow" : "deny" };
    const id = crypto.randomUUID();
    note({ rule, stage: "adding" });
    await command("POST", "/api/rules", {
      id,
      project: relay.folder,
      pattern: `${rule.program} *`,
      effect: rule.effect,
    });
    note({ rule, stage: "added" });
    await Bun.sleep(random.below(1000));
    note({ rule, stage: "removing" });
    await command("DELETE", `/api/rules/${id}`, undefined, 404);
    note({ rule, stage: "removed" });
    await Bun.sleep(random.below(500));
  };
};

/** Runs a command to its end, and the next time one that goes on until it is stopped. */
export const runningJobs: Activity = async (machine, random) => {
  const { command, note, ledgerPath } = machine;
  const { path } = await openConversation(machine);
  const noting = (entry: Entry) => `echo ${shellQuote(JSON.stringify(entry))} >>${shellQuote(ledgerPath)}`;
  let made = 0;
  return async () => {
    const wanted = made % 2 === 0 ? "done" : "stopped";
    const [job, id] = [`job-${made++}`, crypto.randomUUID()];
    const rest =
      wanted === "done"
        ? `sleep 0.3; echo ${job}`
        : `while sleep 0.1; do ${noting({ stillRuns: job })}; done`;
    await command("POST", `${path}/jobs`, { id, command: `${noting({ ran: job })}; ${rest}` });
    await Bun.sleep(random.below(1000));
    if (wanted === "stopped") await command("POST", `/api/jobs/${id}/stop`);
    const { state, output } = await until(async () => {
      const { body } = await command("GET", `/api/jobs/${id}`);
      return body.state !== "running" && body;
    }, `${job} to end`);
    note({ job, state, output, wanted });
  };
};

/**
 * Has an agent change a repository in which the owner has uncommitted work, and then goes on working there. An undo must
 * bring back what the agent replaced, and keep the owner's later notes. Undoing that must bring back what it replaced.
 */
export const undoing: Activity = async (machine, random) => {
  const { relay, command, note } = machine;
  const folder = makeRepository(relay, "repository");
  const { path, send, untilResting } = await openConversation(machine, folder);
  const names = () => readdirSync(folder).filter((name) => name !== ".git");
  const read = (): Files =>
    Object.fromEntries(names().map((name) => [name, readFileSync(join(folder, name), "utf8")]));
  const write = (name: string) =>
    writeFileSync(join(folder, name), `${name} by the owner, ${crypto.randomUUID()}\n`);

  async function undo(messageId: string, filesAfter: string, wanted: Files): Promise<string> {
    const id = crypto.randomUUID();
    await command("POST", `${path}/undo`, { id, messageId, overwrite: true, history: random.below(2) === 0 });
    note({ filesAfter, found: read(), wanted });
    return id;
  }

  let left = read();
  return async () => {
    note({ filesAfter: "a pause, in which there may have been a restore", found: read(), wanted: left });
    for (const name of names()) if (name.startsWith("new-")) rmSync(join(folder, name));
    for (const name of ["code-1", "code-2", "code-3"]) write(name);
    git(folder, "add", "--all");
    git(folder, "commit", "--message=Work");
    for (const name of [`code-${1 + random.below(3)}`, "code-4"]) write(name);
    const before = read();

    const { name, messageId } = await send("2 cards and edits");
    await untilResting();
    write("notes");
    if (read()["code-2"] !== before["code-2"]) write("code-2");
    const after = read();
    const undoId = await undo(messageId, `the undo of ${name}`, { ...before, notes: after.notes });
    await undo(undoId, `undoing the undo of ${name}`, after);
    left = read();
  };
};

/** Claude and Codex in turn ask for approvals from a terminal, through the real hook command. */
export const atTheTerminal: Activity = async ({ relay, note }) => {
  await relay.api("PUT /api/away", { body: { away: true } });
  let made = 0;
  return async () => {
    await using terminal = standInTerminal(relay, made++ % 2 === 0 ? "claude" : "codex");
    const record = (line: object) =>
      appendFileSync(
        terminal.history,
        `${JSON.stringify({ timestamp: new Date().toISOString(), ...line })}\n`,
      );
    await terminal.prompt("Brew");
    for (const id of ["tea", "coffee"]) {
      const command = `make ${id} in terminal-${made}`;
      const call = { type: "tool_use", id, name: "Bash", input: { command } };
      record({ uuid: crypto.randomUUID(), type: "assistant", message: { content: [call] } });
      // A hook that prints nothing leaves the request to the terminal's own prompt.
      const printed = await terminal.ask(command)();
      if (!printed) continue;
      const { behavior } = JSON.parse(printed).hookSpecificOutput.decision;
      note({ got: behavior === "allow" ? "Allow" : "Deny", question: command });
      record({ attachment: { type: "hook_permission_decision", toolUseID: id } });
    }
    await terminal.hook("SessionEnd");
  };
};
