// What is known of each loan. It is about processes of this machine, so it stays out of the database and its backups.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../../platform/config/home.ts";
import { parseJsonFile } from "../../platform/config/json-file.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";

const loanSchema = z.object({
  /** `beckon resume`, then the terminal program. The loan lasts while either lives. */
  holders: z.array(z.object({ pid: z.number(), started: z.number(), boot: z.string(), mark: z.string() })),
  /** The fingerprints of the history as it was lent. Missing until it has been read. */
  known: z.array(z.string()).optional(),
});
export type Loan = z.infer<typeof loanSchema>;

export interface LoanFiles {
  read(conversationId: string): Loan;
  write(conversationId: string, loan: Loan): void;
  remove(conversationId: string): void;
}

export function openLoanFiles(home: Home): LoanFiles {
  const fileOf = (id: string): string => join(home.root, "loans", `${id}.json`);
  return {
    read(id) {
      const file = fileOf(id);
      return existsSync(file) ? parseJsonFile(file, readFileSync(file, "utf8"), loanSchema) : { holders: [] };
    },
    write: (id, loan) => writeAtomically(fileOf(id), JSON.stringify(loan)),
    remove: (id) => rmSync(fileOf(id), { force: true }),
  };
}
