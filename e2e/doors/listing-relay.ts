// The `beckon` command, whose relay writes down every route that reaches Elysia, however it got there.
// It runs from the sources, since the bundle has an Elysia of its own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Elysia } from "elysia";
import { greet, serve } from "../../server/cli/serve.ts";
import { ensureBuild } from "../../server/platform/build/builds.ts";
import { openHome } from "../../server/platform/config/home.ts";

const { add } = Elysia.prototype as unknown as { add(method: string, path: string): unknown };
const lines: string[] = [];

Object.assign(Elysia.prototype, {
  add(...args: [method: string, path: string]) {
    lines.push(`${args[0]} ${args[1]}`);
    writeFileSync(join(process.env.HOME ?? "", "routes.json"), JSON.stringify(lines));
    return add.apply(this, args);
  },
});

if (process.argv[2] === "start") {
  const home = openHome();
  await greet(home, await serve(home, await ensureBuild(home.cache), false));
} else await import("../../server/cli/main.ts");
