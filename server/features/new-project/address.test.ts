import { expect, test } from "bun:test";
import { parseAddress } from "./address.ts";

test.each([
  [" https://example.test/team/shop.git\n", "https://example.test/team/shop.git"],
  ["$ git clone 'git@example.test:team/shop.git'", "git@example.test:team/shop.git"],
  ["work:shop", "work:shop"],
  ["ssh://git:hunter2@example.test:2222/team/shop.git/", "ssh://git@example.test:2222/team/shop.git/"],
  ["git+https://example.test/shop", "https://example.test/shop"],
  ["example.test/team/shop", "https://example.test/team/shop"],
  ["gh repo clone team/shop", "https://github.com/team/shop"],
  ["https://github.com/team/shop/tree/main/src?tab=readme#top", "https://github.com/team/shop"],
  ["https://example.test/a/b/shop/-/merge_requests/4", "https://example.test/a/b/shop"],
  ["/srv/my code/shop/.git", "/srv/my code/shop/.git"],
  ["file:///srv/shop.git", "file:///srv/shop.git"],
])("%j is cloned from %s", (pasted, url) => {
  expect(parseAddress(pasted)).toEqual({ url, name: "shop" });
});

test.each([
  ["https://ann:p%40ss@example.test/shop", "ann", "p@ss"],
  ["https://ann:p@ss%@example.test/shop", "ann", "p@ss%"],
  ["ann:token@example.test/shop", "ann", "token"],
  ["https://token@example.test/shop", "token", ""],
])("the login of %s is taken out of it", (pasted, user, password) => {
  const login = { origin: "https://example.test", user, password };
  expect(parseAddress(pasted)).toEqual({ url: "https://example.test/shop", name: "shop", login });
});

test.each([
  "",
  "shop",
  "../shop",
  "--upload-pack=touch x",
  "git clone --config core.sshCommand=x git@example.test:shop",
  "ext::sh -c x",
  "ext::x",
  "ext::https://example.test/shop",
  "helper://example.test/shop",
  "ssh://-oProxyCommand=x/shop",
  "ssh://%2DoProxyCommand=x/shop",
  "-oProxyCommand=x:shop",
  "example.test:-shop",
  "https://ann:a%0Ahost=b@example.test/shop",
  "https://ann:12/hunter2@example.test/shop",
  "ann:hunter2@example.test:shop",
])("%j is refused", (pasted) => {
  expect(() => parseAddress(pasted)).toThrow("not a repository's address");
});
