// Compares the start of a turn with its end. Both come from its checkpoints, and are made into two trees in the scratch
// repository, so commits, rebases and later edits do not alter the answer.
import { join } from "node:path";
import type { ChangedFile, ReviewedTurn } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { bytesOf, raw, readable } from "../../platform/files/raw-paths.ts";
import type { Git } from "../../platform/git/git.ts";
import type { RecordedChange } from "../checkpoints/checkpoints.ts";
import type { Comparison, Selection, Subject } from "./comparison.ts";
import { foldLargeFolders } from "./large-folders.ts";

/** Its path is raw, and relative to the conversation's folder. */
type TurnFile = RecordedChange & Pick<ChangedFile, "status">;

const PROMPT_CHARACTERS = 120;
const UNCOMPARED = {
  large: "huge",
  repository: "repository",
  ignored: "unrecorded",
  lost: "unrecorded",
} as const;

export async function compareTurn(
  git: Git,
  subject: Subject,
  { paths, under }: Selection,
): Promise<Comparison> {
  const { turn, files } = await readTurn(subject);
  const wanted = paths.map(raw);
  const selected = files.filter(
    ({ path }) => wanted.length === 0 || wanted.some((each) => `${path}/`.startsWith(`${each}/`)),
  );
  const { folders, rest } = await foldLargeFolders(git, selected, under);
  const listed = rest.slice(0, fileLimits.changedFiles);
  const comparable = listed.filter((file) => !whyUncompared(file));
  const others = listed.flatMap((file): ChangedFile[] => {
    const opaque = whyUncompared(file);
    return opaque ? [{ path: readable(file.path), status: file.status, added: 0, removed: 0, opaque }] : [];
  });
  return {
    from: await writeTree(git, comparable, "before"),
    to: await writeTree(git, comparable, "after"),
    uncompared: [...others, ...folders],
    unlisted: rest.length - listed.length,
    turn,
  };
}

/** The turn that is asked for, or the latest, and the files that it changed. Before any turn there is neither. */
export async function readTurn(subject: Subject): Promise<{ turn?: ReviewedTurn; files: TurnFile[] }> {
  const { conversationId, folder, read } = subject;
  const ids = read.turnsFrom(conversationId, 0);
  const id = subject.turnId ?? ids.at(-1);
  if (id === undefined) return { files: [] };
  const at = ids.indexOf(id);
  if (at < 0) throw new Refusal("not_found", "This conversation has no such turn. It may have been undone.");

  const { changes, isWhole } = await subject.changesOfTurn(id);
  const prefix = raw(join(folder, "/"));
  const shown = changes.filter(
    ({ before, after }) => before !== "ignored" || (after !== null && after !== "ignored"),
  );
  const files = shown
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path, before, after }): TurnFile => {
      const status = before === null ? "added" : after === null ? "deleted" : "modified";
      return { path: path.slice(prefix.length).replace(/\/$/, ""), status, before, after };
    });
  const message = read.item(conversationId, id);
  const record = read.turn(id);
  const running = record !== undefined && record.outcome === undefined;
  const turn = {
    id,
    prompt: message && oneLine(message.text, PROMPT_CHARACTERS),
    running,
    recorded: isWhole,
    outside: shown.length - files.length,
    earlier: ids[at - 1],
    later: ids[at + 1],
  };
  return { turn, files };
}

function whyUncompared({ before, after }: TurnFile): ChangedFile["opaque"] {
  const reason = [after, before].find((version) => typeof version === "string");
  return reason && UNCOMPARED[reason];
}

/** A tree with just these files, as they were on one side of the turn. It replaces the scratch index. */
async function writeTree(git: Git, files: TurnFile[], side: "before" | "after"): Promise<string> {
  const present = files.flatMap(({ path, [side]: version }) =>
    version && typeof version === "object" ? { path, ...version } : [],
  );
  const input = present.map(({ copy }) => `${copy}\n`).join("");
  const [objects, prefix] = await Promise.all([
    git.text(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input }),
    git.text(["rev-parse", "--show-prefix"]),
    git.run(["read-tree", "--empty"]),
  ]);
  const ids = objects.split("\n");
  const above = raw(prefix.slice(0, -1));
  const entries = present.map(({ path, mode }, at) => `${mode.toString(8)} ${ids[at]}\t${above}${path}\0`);
  await git.run(["update-index", "-z", "--index-info"], { input: bytesOf(entries.join("")) });
  return (await git.text(["write-tree"])).trim();
}
