// Preloaded into a relay: writes down every route that reaches Elysia, however it got there.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Elysia } from "elysia";

const { add } = Elysia.prototype as unknown as { add(method: string, path: string): unknown };
const lines: string[] = [];

Object.assign(Elysia.prototype, {
  add(...args: [method: string, path: string]) {
    lines.push(`${args[0]} ${args[1]}`);
    writeFileSync(join(process.env.HOME ?? "", "routes.json"), JSON.stringify(lines));
    return add.apply(this, args);
  },
});
