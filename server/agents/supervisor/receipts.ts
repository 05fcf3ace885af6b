import { receiptsPath, type WorkerFrame, workerFrameSchema } from "../../../shared/agents/worker.ts";
import { log } from "../../platform/config/log.ts";
import { readText } from "../../platform/files/text-file.ts";

/** What a dead worker had noted of the answers that it gave its agent. */
export function readReceipts(socketPath: string): WorkerFrame[] {
  try {
    const lines = readText(receiptsPath(socketPath)).split("\n");
    return lines.filter((line) => line !== "").map((line) => workerFrameSchema.parse(JSON.parse(line)));
  } catch (error) {
    log("Could not read a worker's receipts", error);
    return [];
  }
}
