// Runs the stand-in for GitHub beside a relay that you have started on a scratch HOME:
//
//   bun e2e/shipping/by-hand.ts SCRATCH_HOME REPOSITORY
//
// It becomes the repository's `origin`, and prints an address that takes a method of github-repository.ts:
//
//   curl ADDRESS/setCheck --json '[1, "test", "FAILURE", "expected 3, got 2"]'
//   curl ADDRESS/comment --json '[1, "Round it here", {"path": "cart.ts", "line": 2}]'
import { userInfo } from "node:os";
import { resolve } from "node:path";
import { startGitHub } from "./github.ts";

const [home, folder] = process.argv.slice(2).map((path) => resolve(path));
if (!home || !folder) throw new Error("Name a scratch HOME, and a repository that has `main` and no remote.");
if (home === userInfo().homedir)
  throw new Error("This would replace your own sign-in to gh. Name a scratch HOME.");

const github = startGitHub(home);
const repository = github.host(folder);
const { url } = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request) {
    const method = repository[new URL(request.url).pathname.slice(1)];
    if (typeof method !== "function") return new Response("There is no such method.\n", { status: 404 });
    return Response.json(method(...(await request.json())) ?? "ok");
  },
});
console.log(url.origin);
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {
    github.stop();
    process.exit();
  });
}
