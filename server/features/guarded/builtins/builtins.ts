import type { Builtin } from "../action.ts";
import type { BuiltinName } from "../definitions/tool-file.ts";
import { readOutput } from "../output.ts";
import { deleteFile, editFile, moveFile, readAttachment, readFile, writeFile } from "./files.ts";
import { gitBlame, gitDiff, gitLog, gitShow, gitStatus } from "./git-reads.ts";
import { gitAdd, gitBranch, gitCommit } from "./git-writes.ts";
import { listFiles, searchFiles } from "./search.ts";

/** `askQuestion` is not here, because it needs no approval and so does not go through the gate. */
export const builtins: Record<Exclude<BuiltinName, "askQuestion">, Builtin> = {
  readFile,
  listFiles,
  searchFiles,
  writeFile,
  editFile,
  moveFile,
  deleteFile,
  readAttachment,
  readOutput,
  gitStatus,
  gitDiff,
  gitLog,
  gitShow,
  gitBlame,
  gitAdd,
  gitCommit,
  gitBranch,
};
