import { receiptsPath, type WorkerFrame, workerFrameSchema } from "../../../shared/agents/worker.ts";
import { log } from "../../platform/config/log.ts";
import { readText } from "../../platform/files/text-file.ts";

/** What a dead worker had noted of the answers that it gave its agent. */
export function readReceipts(socketPath: string): WorkerFrame[] {
  try {
    return Bun.JSONL.parse(readText(receiptsPath(socketPath))).map((frame) => workerFrameSchema.parse(frame));
  } catch (error) {
    log("Could not read a worker's receipts", error);
    return [];
  }
}
