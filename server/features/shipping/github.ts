// GitHub's API, through the owner's `gh`. It is always told the host and the repository, and runs outside the
// project, so it never asks git about a folder that an agent can write to.

import { delimiter } from "node:path";
import * as z from "zod";
import type { MergeMethod, PullRequest } from "../../../shared/features/shipping.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { endOf, oneLine } from "../../../shared/text/clip.ts";
import { baseEnvironment } from "../../agents/providers/environment.ts";
import { foldersOfProject } from "../../platform/git/project.ts";
import { ownersEnvironment, ownersVariables } from "../../platform/processes/login-shell.ts";
import { findProgram, searchPath } from "../../platform/processes/programs.ts";
import { FIND_QUERY, type Found, foundIn, pullRequestIn, READ_QUERY } from "./github-queries.ts";
import { type BranchPair, type HostedRepository, headName, hostOf, ownerOf } from "./hosts.ts";

const TIMEOUT_MS = 30_000;
/** Of a longer answer, which only a log can be, the end is kept. */
const KEPT_CHARACTERS = 16_000_000;
const LOG_CHARACTERS = 8000;
const NOT_INSTALLED = "Install `gh` on the relay's machine, and run `gh auth login` there.";
const QUIET = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", GH_PAGER: "cat", NO_COLOR: "1" };

const refusalSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.object({ message: z.string().optional(), field: z.string().optional() })).optional(),
});

/** The names of the variables that may hold the owner's sign-in. An agent inherits none of them. */
export function ghVariables(host?: string): string[] {
  // gh would send this kind of token to any host but github.com, and a repository chooses its own remote.
  const enterprise =
    host && ownersEnvironment().GH_HOST === host ? ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] : [];
  return ["GH_CONFIG_DIR", "GH_HOST", "GH_TELEMETRY", "GH_TOKEN", "GITHUB_TOKEN", ...enterprise];
}

/** Undefined if gh is signed in to this repository's host. It makes no request. */
export async function whyNoGh(repository: HostedRepository, folder: string): Promise<string | undefined> {
  const host = hostOf(repository);
  const gh = spawnGh(["auth", "token", "--hostname", host], host, folder, { stdout: "ignore" });
  if ((await gh?.exited) === 0) return undefined;
  if (!host.includes("github"))
    return `Beckon follows pull requests only on GitHub. This one opens on ${host}.`;
  const remedy = gh ? `Run \`gh auth login --hostname ${host}\` on the relay's machine.` : NOT_INSTALLED;
  return `Without \`gh\`, it opens on ${host}, and Beckon cannot follow it. ${remedy}`;
}

/** `folder` is only where gh is not taken from. Each call throws a Refusal that names the cause. */
export function createGitHub(repository: HostedRepository, folder: string, signal?: AbortSignal) {
  const host = hostOf(repository);
  const [owner, name] = repository.path.split("/");

  async function api(args: string[], body?: object): Promise<string> {
    const input = body && Buffer.from(JSON.stringify(body));
    const all = ["api", "--hostname", host, ...args, ...(input ? ["--input", "-"] : [])];
    const gh = spawnGh(all, host, folder, { input, signal, stdout: "pipe" });
    if (!gh?.stdout) throw new Refusal("conflict", NOT_INSTALLED);
    const complaint = gh.stderr.text();
    let answer = "";
    for await (const text of gh.stdout.pipeThrough(new TextDecoderStream())) {
      answer += text;
      if (answer.length > 2 * KEPT_CHARACTERS) answer = endOf(answer, KEPT_CHARACTERS);
    }
    if ((await gh.exited) === 0) return answer;
    throw new Refusal("conflict", explain(host, gh.signalCode ? "" : await complaint, answer));
  }

  function understand<Result>(answer: string, read: (json: unknown) => Result): Result {
    try {
      return read(JSON.parse(answer));
    } catch (error) {
      if (!(error instanceof z.ZodError || error instanceof SyntaxError)) throw error;
      const remedy = "Try again later, and check any proxy in between.";
      throw new Refusal("conflict", `${host} did not answer as GitHub does. ${remedy}`);
    }
  }

  function query(text: string, variables: object): Promise<string> {
    return api(["graphql"], { query: text, variables: { owner, name, ...variables } });
  }

  return {
    /** The pull requests of a branch, newest first. Another fork's branch of the same name does not count. */
    async find({ from, branch }: BranchPair): Promise<Found[]> {
      const found = understand(await query(FIND_QUERY, { branch }), foundIn);
      return found.filter((each) => each.owner?.toLowerCase() === ownerOf(from).toLowerCase());
    },
    read: async (number: number): Promise<PullRequest> =>
      understand(await query(READ_QUERY, { number }), pullRequestIn),
    /** Gives its address. */
    async open(pair: BranchPair, title: string, body: string): Promise<string> {
      const wanted = { title, body, head: headName(pair), base: pair.base };
      const answer = await api([`repos/${repository.path}/pulls`, "--method", "POST"], wanted);
      return understand(answer, z.object({ html_url: z.string() }).parse).html_url;
    },
    /** GitHub refuses unless `sha` is still the head. */
    async merge(number: number, sha: string, method: MergeMethod): Promise<void> {
      const path = `repos/${repository.path}/pulls/${number}/merge`;
      await api([path, "--method", "PUT"], { sha, merge_method: method });
    },
    async log(actionsJob: number): Promise<string> {
      const path = `repos/${repository.path}/actions/jobs/${actionsJob}/logs`;
      // A recent gh prints colour codes only with this flag, and an older one does not know the flag.
      const whole = await api([path, "--allow-escape-sequences"]).catch((error: unknown) => {
        if (error instanceof Refusal && error.message.includes("unknown flag")) return api([path]);
        throw error;
      });
      return failureIn(whole);
    },
  };
}

function spawnGh<Output extends "pipe" | "ignore">(
  args: string[],
  host: string,
  folder: string,
  { input, signal, stdout }: { input?: Buffer; signal?: AbortSignal; stdout: Output },
): Bun.Subprocess<Buffer | "ignore", Output, "pipe"> | undefined {
  const project = foldersOfProject(folder);
  const program = findProgram("gh", project);
  if (!program) return undefined;
  return Bun.spawn([program, ...args], {
    cwd: "/",
    env: {
      ...baseEnvironment(),
      PATH: searchPath(project).join(delimiter),
      ...ownersVariables(ghVariables(host)),
      ...QUIET,
    },
    stdio: [input ?? "ignore", stdout, "pipe"],
    timeout: TIMEOUT_MS,
    signal,
  });
}

/** gh prints GitHub's answer, and a line of its own, which leaves out the reasons for a failed validation. */
function explain(host: string, complaint: string, answer: string): string {
  if (/HTTP 401|gh auth login/.test(complaint))
    return `${host} does not accept the sign-in of \`gh\`. Run \`gh auth login\` on the relay's machine.`;
  if (/rate limit/i.test(complaint)) return `${host} limits how often it is asked. Try again later.`;
  if (complaint === "" || /error connecting|dial |no such host|timeout|EOF|connection re/i.test(complaint))
    return `${host} cannot be reached from the relay's machine. Check its connection.`;
  const isJson = answer.startsWith("{") && answer.trimEnd().endsWith("}");
  const { message, errors = [] } = (isJson && refusalSchema.safeParse(JSON.parse(answer)).data) || {};
  const reasons = errors.map((error) => error.message ?? `its ${error.field} is not valid`).join(". ");
  return `${host} refused: ${oneLine(reasons || message || (complaint.split("\n")[0] ?? ""), 400)}`;
}

/** A job's log goes on after its failure, with the clean-up. Each line starts with a time. */
function failureIn(log: string): string {
  const failure = log.lastIndexOf("##[error]");
  const end = failure < 0 ? -1 : log.indexOf("\n", failure);
  const lines = Bun.stripANSI(endOf(end < 0 ? log : log.slice(0, end), 20 * LOG_CHARACTERS))
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
    .replace(/[^\P{Cc}\n\t]/gu, "");
  return endOf(lines.trim(), LOG_CHARACTERS);
}
