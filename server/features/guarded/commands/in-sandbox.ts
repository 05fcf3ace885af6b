// Runs a tool's command in the sandbox, with access to only what the tool's file declares.
import { mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { paced } from "../../../platform/pace.ts";
import type { ActionResult } from "../action.ts";
import type { CallContext } from "../call-context.ts";
import type { FileChange } from "../changes.ts";
import { hasDotSegment, maySee, WRITE_TOUCH } from "../paths/classes.ts";
import type { Project } from "../paths/project.ts";
import { kindAt, type ResolvedPath } from "../paths/project.ts";
import { type WalkEntry, walk } from "../paths/walk.ts";
import { type ProcessSpec, resultOf, runProcess } from "./process.ts";
import { confined, type Mount, topmost } from "./sandbox.ts";
import { copyProject } from "./working-copy.ts";

/**
 * In the sandbox, these writes go to a copy of the project, and are approved as a diff after the command has
 * run.
 */
export const SOURCE_WRITES: Touch[] = ["writeProject", "writeDotfiles", "writeIgnored"];

/**
 * bubblewrap takes at most 9000 arguments. With more paths to hide than this, the command gets a copy without
 * them.
 */
const MOST_MASKS = 500;

/** Where JavaScript tools insist on writing inside `node_modules`. */
const TOOL_CACHES = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest-cache"];

export interface DeclaredAccess {
  /** What the tool's file declares. */
  touches: Touch[];
  /** The paths in its arguments. */
  named: ResolvedPath[];
  /** Its build outputs, relative to the root. */
  outputs: string[];
  /** Further paths that it may read. */
  mounts: string[];
}

/** Folders of installed packages. Git ignores them, but commands see them, since nothing builds without them. */
const DEPENDENCIES = /^(node_modules|\.venv|venv|vendor)$/;

/** Dotfiles that commands may see, because they only configure how tools treat the source. */
const SETTINGS = [
  /^\.(editorconfig|git(ignore|attributes|keep)|ignore|nvmrc|(python|node)-version|tool-versions)$/,
  /^\.(eslint|prettier|markdownlint|stylelint|babel|swc|mocha|nyc|browserslist|oxlint)(rc|ignore|-cli2)?(\.\w+)?$/,
  /^\.(flake8|pylintrc|coveragerc|(ruff|rustfmt|clippy)\.toml|mypy\.ini|golangci\.\w+|clang-(format|tidy))$/,
];

interface ProjectView {
  /** The files and folders that the command may see. A working copy holds exactly these. */
  shown: WalkEntry[];
  /** Dependencies and build outputs. They are mounted whole, and never walked or copied. */
  mounted: string[];
  /** The topmost paths that it may not see. Links need no hiding, since they can only lead to what is mounted. */
  hidden: string[];
}

export async function runInSandbox(
  command: ProcessSpec,
  declared: DeclaredAccess,
  context: CallContext,
): Promise<ActionResult> {
  const { project } = context;
  const { touches } = declared;
  const writesSource = touches.some((touch) => SOURCE_WRITES.includes(touch));
  const outputs = project.outputs.filter((path) => declared.outputs.includes(relative(project.root, path)));
  const guarded = declared.named.filter(({ reads }) => reads.some((touch) => touch !== "readProject"));
  const named = guarded.map(({ real }) => real).filter((path) => ["file", "folder"].includes(kindAt(path)));

  const seesProject = writesSource || touches.includes("readProject");
  const view = seesProject ? await viewOf(project, touches, named) : undefined;
  const needsCopy = view && (writesSource || view.hidden.length > MOST_MASKS);
  await using copy = needsCopy ? await copyProject(view.shown, context) : undefined;
  const caches = toolCachesIn(project, view);
  using _made = makeFolders([...outputs, ...caches]);

  const isShown = (path: string): boolean => view?.shown.some((entry) => entry.path === path) ?? false;
  const extras: Mount[] = [
    ...[...declared.mounts, ...named.filter((path) => !isShown(path))].map(readable),
    ...(copy && view ? view.mounted.map(readable) : []),
    ...historyMounts(project, touches),
    ...caches.map((path): Mount => ({ access: "scratch", path })),
    ...outputs.map((path): Mount => ({ access: "write", path })),
  ];
  if (copy) makeMountPoints(copy.folder, project, extras);
  const mounts = [...projectMounts(project, view, copy?.folder, writesSource, extras), ...extras];
  const exit = await runProcess(
    confined(command, { mounts, network: touches.includes("network") }, context),
    context,
  );

  const result = resultOf(exit);
  if (result.isError) result.text += `\n${limitsInWords(project, touches, outputs)}`;
  if (!copy || !writesSource || exit.timedOutAfter) return result;
  const changes = await copy.changes(extras.map(({ path }) => path));
  return withDeclaredChanges(result, changes, touches, project);
}

function toolCachesIn({ root }: Project, view: ProjectView | undefined): string[] {
  const modules = join(root, "node_modules");
  const paths = view?.mounted.includes(modules) ? TOOL_CACHES.map((name) => join(modules, name)) : [];
  return paths.filter((path) => ["folder", "nothing"].includes(kindAt(path)));
}

function readable(path: string): Mount {
  return { access: "read", path };
}

function projectMounts(
  { root }: Project,
  view: ProjectView | undefined,
  copy: string | undefined,
  writable: boolean,
  extras: Mount[],
): Mount[] {
  // Mask it even so, because the project may lie inside a system folder that is mounted.
  if (!view) return [{ access: "mask", path: root }];
  if (copy) return [{ access: writable ? "write" : "read", path: root, from: copy }];
  const masked = view.hidden.filter((path) => !extras.some((extra) => extra.path === path));
  return [readable(root), ...masked.map((path): Mount => ({ access: "mask", path }))];
}

function historyMounts({ repository }: Project, touches: Touch[]): Mount[] {
  const writes = touches.includes("writeGit");
  if (!repository || !(writes || touches.includes("readHistory"))) return [];
  const paths = topmost([join(repository.top, ".git"), ...repository.gitFolders]);
  return paths.map((path) => ({ access: writes && kindAt(path) === "folder" ? "write" : "read", path }));
}

/** bubblewrap cannot create mount points in a copy that is mounted read-only, so they are created first. */
function makeMountPoints(copy: string, { root }: Project, mounts: Mount[]): void {
  for (const { path } of mounts.filter((mount) => isInside(root, mount.path))) {
    const point = join(copy, relative(root, path));
    const isFolder = kindAt(path) === "folder";
    mkdirSync(isFolder ? point : join(point, ".."), { recursive: true });
    if (!isFolder) writeFileSync(point, "");
  }
}

/** Creates the missing folders. Disposing removes those of them that the command left empty. */
function makeFolders(folders: string[]): Disposable {
  const made = folders.filter((folder) => mkdirSync(folder, { recursive: true }) !== undefined);
  return {
    [Symbol.dispose]() {
      for (const folder of made) if (readdirSync(folder).length === 0) rmdirSync(folder);
    },
  };
}

function limitsInWords(project: Project, touches: Touch[], outputs: string[]): string {
  const writable = [touches.includes("writeProject") && "the source", namesOf(project, outputs), "/tmp"];
  const limits = [
    `it can write only to ${writable.filter(Boolean).join(", ")}`,
    !touches.includes("readDotfiles") && "dotfiles and ignored files look empty",
    !touches.includes("network") && "there is no network",
  ];
  return `[It ran in a sandbox: ${limits.filter(Boolean).join("; ")}.]`;
}

async function withDeclaredChanges(
  result: ActionResult,
  changes: FileChange[],
  touches: Touch[],
  project: Project,
): Promise<ActionResult> {
  const classes = await project.classify(changes.map(({ path }) => path));
  const kept = changes.filter((_, index) => {
    const pathClass = classes[index] ?? "forbidden";
    return pathClass !== "forbidden" && pathClass !== "git" && touches.includes(WRITE_TOUCH[pathClass]);
  });
  const dropped = changes.filter((change) => !kept.includes(change)).map(({ path }) => path);
  const notes = [
    dropped.length > 0 &&
      `[Not kept, since the tool does not declare them: ${namesOf(project, dropped.slice(0, 20))}]`,
    kept.length === 0 && "[No source file changed.]",
  ];
  return { ...result, text: [result.text, ...notes].filter(Boolean).join("\n"), changes: kept };
}

/** Sorts the project's paths by what a command may see. The call was allowed to read the `named` ones. */
async function viewOf(project: Project, touches: Touch[], named: string[]): Promise<ProjectView> {
  function groupOf({ path, kind, pathClass }: WalkEntry): keyof ProjectView {
    const name = basename(path);
    // Special files are hidden because a socket in the project would let the command reach outside the
    // sandbox.
    if (pathClass === "forbidden" || pathClass === "git" || kind === "special") return "hidden";
    if (kind === "folder" && (project.outputs.includes(path) || DEPENDENCIES.test(name))) return "mounted";
    const isSetting = kind === "file" && SETTINGS.some((pattern) => pattern.test(name));
    const isNamed = named.some((each) => isInside(each, path) && !hasDotSegment(each, path));
    return maySee(touches, pathClass) || isSetting || isNamed || kind === "link" ? "shown" : "hidden";
  }

  const view: ProjectView = { shown: [], mounted: [], hidden: [] };
  const entries = await walk(project, project.root, (folder) => groupOf(folder) === "shown");
  for await (const entry of paced(entries)) {
    const group = groupOf(entry);
    if (group === "shown") view.shown.push(entry);
    else if (entry.kind !== "link") view[group].push(entry.path);
  }
  return view;
}

function namesOf({ root }: Project, paths: string[]): string {
  return paths.map((path) => relative(root, path)).join(", ");
}
