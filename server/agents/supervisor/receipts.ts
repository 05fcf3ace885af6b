import { receiptsPath, type WorkerFrame, workerFrameSchema } from "../../../shared/agents/worker.ts";
import { log } from "../../platform/config/log.ts";
import { readText } from "../../platform/files/text-file.ts";

/**
 * Reads the file in which a worker records each answer that it gave its agent, in case it dies before the
 * relay has heard.
 */
export function readReceipts(socketPath: string): WorkerFrame[] {
  try {
    return Bun.JSONL.parse(readText(receiptsPath(socketPath))).map((frame) => workerFrameSchema.parse(frame));
  } catch (error) {
    log("Could not read a worker's receipts", error);
    return [];
  }
}
