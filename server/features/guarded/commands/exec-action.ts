// A call to a tool whose handler is a program.
import { basename, resolve } from "node:path";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { Refusal } from "../../../../shared/http/errors.ts";
import { baseEnvironment } from "../../../agents/providers/environment.ts";
import { expandTilde } from "../../../platform/config/home.ts";
import { isInside, realPathOf } from "../../../platform/files/confine.ts";
import { isolatedEnvironment } from "../../../platform/git/repository.ts";
import { findProgram } from "../../../platform/processes/programs.ts";
import { type Action, enforcementIn, type Scene } from "../action.ts";
import type { DeclaredTool } from "../definitions/catalog.ts";
import { formatOf, type Values } from "../definitions/parameters.ts";
import { argumentsOf, declaredTouches, type ExecHandler, parametersOf } from "../definitions/tool-file.ts";
import { classOf } from "../paths/classes.ts";
import type { Place, Project } from "../paths/project.ts";
import { commandLine, type Filling, fillArguments } from "./argv.ts";
import { runInSandbox, SOURCE_WRITES } from "./in-sandbox.ts";
import { resultOf, runProcess } from "./process.ts";
import { commandEnvironment } from "./sandbox.ts";

const LOOKUP_SECONDS = 20;

export async function execAction(
  tool: DeclaredTool,
  handler: ExecHandler,
  values: Values,
  scene: Scene,
): Promise<Action> {
  const { project, sandbox, memory } = scene;
  const program = findProgram(handler.bin, project.root);
  if (!program) throw new Refusal("not_found", `${handler.bin} is not installed outside the project.`);
  const { fillings, named } = await fillingsOf(tool, handler, values, project);
  const args = fillArguments(argumentsOf(tool, handler), fillings);
  const declared = withImpliedReads(declaredTouches(tool));
  const line = commandLine([basename(handler.bin), ...args]);
  const runsCode = tool.executes !== "none";
  const unrun = runsCode && !sandbox.works ? memory.get("unrun") : undefined;

  return {
    summary: line,
    question: `Run ${tool.name}?`,
    detail: unrun ? `$ ${line}\n\nChanged by the agent since code last ran here:\n${unrun}` : line,
    detailFormat: unrun ? "diff" : "command",
    touches: touchesBeforeRunning(tool, declared, named, scene),
    enforcement: enforcementIn(sandbox),
    binding: [program, project.root],
    async run() {
      const env = await environmentOf(tool, handler, program, scene);
      const command = {
        argv: [program, ...args],
        cwd: project.root,
        env,
        timeoutSeconds: handler.timeoutSeconds,
      };
      if (unrun) memory.set("unrun", "");
      if (!sandbox.works) return resultOf(await runProcess(command, scene));
      const mounts = handler.mounts.flatMap(hostPath);
      return runInSandbox(command, { touches: declared, named, outputs: tool.outputs, mounts }, scene);
    },
  };
}

/** None if it begins with a variable that the relay does not have. */
function hostPath(mount: string): string[] {
  const [, variable, rest = ""] = /^\$(\w+)(.*)$/s.exec(mount) ?? [];
  const start = variable === undefined ? expandTilde(mount) : process.env[variable];
  return start ? [resolve(start + rest)] : [];
}

/** A command cannot change a file that it may not see. */
function withImpliedReads(touches: Touch[]): Touch[] {
  const implied: Partial<Record<Touch, Touch>> = {
    writeDotfiles: "readDotfiles",
    writeIgnored: "readIgnored",
  };
  return [...touches, ...touches.flatMap((touch) => implied[touch] ?? [])];
}

function touchesBeforeRunning(tool: DeclaredTool, declared: Touch[], named: Place[], scene: Scene): Touch[] {
  const { project, sandbox } = scene;
  const reads = named.flatMap((place) => place.reads);
  if (sandbox.works) return [...declared.filter((touch) => !SOURCE_WRITES.includes(touch)), ...reads];
  const writesSource = declared.some((touch) => SOURCE_WRITES.includes(touch));
  const writes = writesSource ? named.flatMap((place) => place.writes) : [];
  const outputIsSource = tool.outputs.some((name) => !project.outputs.includes(resolve(project.root, name)));
  return [...declared, ...reads, ...writes, ...(outputIsSource ? (["writeProject"] as const) : [])];
}

async function fillingsOf(
  tool: DeclaredTool,
  handler: ExecHandler,
  values: Values,
  project: Project,
): Promise<{ fillings: Record<string, Filling>; named: Place[] }> {
  const fillings: Record<string, Filling> = {};
  const named: Place[] = [];
  for (const [name, described] of Object.entries(parametersOf(tool).properties)) {
    const format = formatOf(described);
    const value = values[name];
    const words = value === undefined ? [] : [value].flat().map(String);
    if (format === "path") {
      const places = await Promise.all(words.map(project.locate));
      named.push(...places);
      fillings[name] = { value: places.map((place) => asArgument(place, project)), isFree: false };
      continue;
    }
    const isFree = format === "flags" || !handler.args;
    if (isFree) for (const word of words) refuseForbidden(word, project);
    fillings[name] = { value, isFree };
  }
  return { fillings, named };
}

/** With `./` before it, no name is taken for an option or a URL. */
function asArgument({ real, shown }: Place, { root }: Project): string {
  return isInside(root, real) && shown !== "." ? `./${shown}` : shown;
}

/** Only a sandbox can hold free arguments. This catches the plain case where there is none. */
function refuseForbidden(word: string, project: Project): void {
  const path = resolve(project.root, expandTilde(word.replace(/^(--?[\w-]+=|@)/, "")));
  if (classOf(project, realPathOf(path) ?? path, false) !== "forbidden") return;
  throw new Refusal("forbidden", `${word} is Beckon's own, which no tool can reach. Do not try again.`);
}

async function environmentOf(
  { reads, writes, network }: DeclaredTool,
  { env, passEnv, envFrom }: ExecHandler,
  program: string,
  scene: Scene,
): Promise<Record<string, string>> {
  const { root, repository } = scene.project;
  const usesGit = reads.includes("history") || writes.includes("git");
  const passed = passEnv.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  const own: Record<string, string> = { ...Object.fromEntries(passed), ...env };
  for (const [name, args] of Object.entries(envFrom)) {
    const lookup = { argv: [program, ...args], cwd: "/", env: { ...baseEnvironment(), ...own } };
    const { code, stdout } = await runProcess({ ...lookup, timeoutSeconds: LOOKUP_SECONDS }, scene);
    if (code !== 0) {
      const line = commandLine([basename(program), ...args]);
      throw new Refusal("conflict", `\`${line}\` failed, so ${name} is unknown. Ask the owner to mend that.`);
    }
    own[name] = stdout.trim();
  }
  const forGit = usesGit && repository && (await isolatedEnvironment(repository));
  return { ...commandEnvironment(root, network), ...forGit, ...own };
}
