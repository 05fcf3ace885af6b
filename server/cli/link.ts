import { parseArgs } from "node:util";
import { openHome } from "../platform/config/home.ts";
import { callRelay } from "./control.ts";
import { describeLink } from "./print.ts";

export async function run(args: string[]): Promise<void> {
  const { json } = parseArgs({ args, options: { json: { type: "boolean" } } }).values;
  const link = await callRelay(openHome(), "POST /api/links");
  console.log(json ? JSON.stringify(link) : await describeLink(link));
}
