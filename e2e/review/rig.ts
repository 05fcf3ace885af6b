import type { Locator, Page } from "@playwright/test";
import type { PuppetTurn } from "../rigs/puppet.ts";

/** Reports a tool call that has ended, as an agent does after it has written a file. */
export function finishTool(turn: PuppetTurn, kind = "edit"): void {
  const call = { toolCallId: crypto.randomUUID(), title: "Work", kind, status: "completed" };
  turn.update({ sessionUpdate: "tool_call", ...call });
}

/** The lines `const line1 = 1;` and so on, with some replaced by their number. */
export function code(count: number, replaced: Record<number, string> = {}): string {
  return Array.from(
    { length: count },
    (_, at) => `${replaced[at + 1] ?? `const line${at + 1} = ${at + 1};`}\n`,
  ).join("");
}

/** The files of a folder that nobody wants to read. */
export function manyFiles(folder: string, count: number): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, at) => [`${folder}/${at}.js`, ""]));
}

/** A line of a diff or of a file. */
export function line(page: Page, text: string): Locator {
  return page.locator(".line", { hasText: text });
}

export async function comment(page: Page, lineText: string, text: string): Promise<void> {
  await line(page, lineText).click();
  await page.getByRole("textbox", { name: "Comment" }).fill(text);
  await page.getByRole("button", { name: "Add to review" }).click();
}
