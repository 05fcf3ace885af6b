import { expect, test } from "bun:test";
import { hostedAt, requestPageOf } from "./hosts.ts";

const GITHUB = "https://github.com/me/shop/compare/main...fix/a%23b?expand=1";
const GITLAB =
  "-/merge_requests/new?merge_request%5Bsource_branch%5D=fix%2Fa%23b&merge_request%5Btarget_branch%5D=main";

test.each([
  ["https://me:secret@github.com/me/shop.git", GITHUB],
  ["git@github.com:me/shop", GITHUB],
  ["git@github.com-work:me/shop.git", GITHUB],
  ["ssh://git@ssh.github.com:443/me/shop.git/", GITHUB],
  ["git@gitlab.com:team/shop.git", `https://gitlab.com/team/shop/${GITLAB}`],
  ["ssh://git@code.example.test:2222/a/b/shop.git", `https://code.example.test/a/b/shop/${GITLAB}`],
  [
    "git@bitbucket.org:me/shop.git",
    "https://bitbucket.org/me/shop/pull-requests/new?source=fix%2Fa%23b&dest=main",
  ],
  ["http://token@gitea.lan:3000/me/shop", "http://gitea.lan:3000/me/shop/compare/main...fix/a%23b?expand=1"],
  [
    "git@ssh.dev.azure.com:v3/org/team/shop",
    "https://dev.azure.com/org/team/_git/shop/pullrequestcreate?sourceRef=fix%2Fa%23b&targetRef=main",
  ],
  ["/srv/git/shop.git", undefined],
  ["../a:b/shop", undefined],
  ["desk:code/shop.git", undefined],
  ["me@desk.example.test:/home/me/shop.git", undefined],
  ["javascript://github.com/me/shop", undefined],
])("%s", (address, page) => {
  const into = hostedAt(address);
  expect(into && requestPageOf({ into, from: into, base: "main", branch: "fix/a#b" })).toBe(page);
});
