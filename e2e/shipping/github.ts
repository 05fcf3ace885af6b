// A stand-in for GitHub, for the real `gh` and git of one scratch HOME. Bare repositories hold its branches, so a
// merge really moves the base. Queries run against GitHub's published schema, so a wrong field fails here too.
//
//   using github = startGitHub(relay.userHome);
//   const shop = github.host(folder);       // pushes `main` to https://github.com/owner/<folder's name>
//   shop.setCheck(1, "test", "FAILURE", "expected 3, got 2");
//   shop.comment(1, "Round it here", { path: "cart.ts", line: 2 });
//
// gh is told to use a Unix socket for every request, and git to take github.com for a folder, so neither can reach it.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { buildSchema, type GraphQLSchema, graphql } from "graphql";
import { ROOT } from "../rigs/relay.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import { createRepository, type HostedRepository, Refused } from "./github-repository.ts";

export type GitHub = ReturnType<typeof startGitHub>;

const TOKEN = "gho_dummy_token_of_the_stand_in";
const SCHEMA = join(ROOT, "node_modules", "@octokit", "graphql-schema", "schema.graphql");

let schema: GraphQLSchema | undefined;

export function startGitHub(userHome: string) {
  const remotes = join(userHome, "github");
  // A socket's path must be short.
  const socket = join(mkdtempSync(join(tmpdir(), "gh-")), "api");
  const repositories = new Map<string, HostedRepository>();
  /** Each as "METHOD /path", with the number of the pull request if it is a query for one. */
  const requests: string[] = [];
  let refusal: Refused | undefined;

  async function answer(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    const body = request.method === "GET" ? {} : await request.json();
    requests.push(
      [request.method, pathname, body.variables?.name, body.variables?.number].filter(Boolean).join(" "),
    );
    const [, path = "", rest = ""] = /^\/(?:repos|logs)\/([^/]+\/[^/]+)(.*)/.exec(pathname) ?? [];
    const repository = repositories.get(path);
    const number = Number(/\d+/.exec(rest)?.[0]);
    // The address of a log needs no token.
    if (repository && pathname.startsWith("/logs/")) return new Response(repository.logOf(number));
    if (!request.headers.get("authorization")?.endsWith(` ${TOKEN}`))
      throw new Refused(401, "Bad credentials");
    if (refusal) throw refusal;

    if (pathname === "/graphql") return Response.json(await runQuery(body));
    switch (repository && `${request.method} ${rest.replace(/\d+/, "N")}`) {
      case "POST /pulls":
        return Response.json(repository.open(body), { status: 201 });
      case "PUT /pulls/N/merge":
        return Response.json(repository.merge(number, body));
      case "GET /actions/jobs/N/logs":
        return Response.redirect(`https://logs.github.test/logs/${path}/${number}`, 302);
      default:
        throw new Refused(404, "Not Found");
    }
  }

  function runQuery({ query, variables }: { query: string; variables: Record<string, unknown> }) {
    schema ??= buildSchema(readFileSync(SCHEMA, "utf8"), { assumeValid: true, noLocation: true });
    function repository({ owner, name }: Record<string, string>): object {
      const found = repositories.get(`${owner}/${name}`);
      if (!found) throw new Error(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
      return found.node();
    }
    return graphql({ schema, source: query, variableValues: variables, rootValue: { repository } });
  }

  const server = Bun.serve({
    unix: socket,
    fetch: (request) =>
      answer(request).catch((error: unknown) => {
        if (!(error instanceof Refused)) throw error;
        return Response.json({ message: error.message, errors: error.errors }, { status: error.status });
      }),
  });

  /** With null, gh is signed in nowhere. */
  function signIn(token: string | null = TOKEN): void {
    const account = `github.com:\n  user: owner\n  oauth_token: ${token}\n  users:\n    owner:\n      oauth_token: ${token}\n`;
    writeFiles(join(userHome, ".config", "gh"), {
      "config.yml": `version: "1"\nhttp_unix_socket: ${socket}\ntelemetry: disabled\n`,
      "hosts.yml": token ? account : "",
    });
  }

  function keepLocal(configFile: string): void {
    const set = (...args: string[]) => git(userHome, "config", "--file", configFile, ...args);
    for (const address of ["https://github.com/", "git@github.com:"])
      set("--add", `url.${remotes}/.insteadOf`, address);
    set("protocol.https.allow", "never");
  }

  /** Makes a repository there from a folder's `main`, and makes it the folder's `origin`. */
  function host(folder: string, path = `owner/${basename(folder)}`): HostedRepository {
    const bare = join(remotes, `${path}.git`);
    mkdirSync(bare, { recursive: true });
    git(bare, "init", "--bare", "--initial-branch=main");
    // Also for a git that has another HOME, as a test's own has.
    keepLocal(join(folder, ".git", "config"));
    git(folder, "remote", "add", "origin", `https://github.com/${path}.git`);
    git(folder, "push", "--set-upstream", "origin", "main");
    const repository = createRepository(path, bare);
    repositories.set(path, repository);
    return repository;
  }

  function stop(): void {
    void server.stop(true);
    rmSync(join(socket, ".."), { recursive: true, force: true });
  }

  signIn();
  keepLocal(join(userHome, ".gitconfig"));
  for (const [key, value] of Object.entries({ "user.name": "Owner", "user.email": "owner@example.test" }))
    git(userHome, "config", "--file", join(userHome, ".gitconfig"), key, value);

  return {
    host,
    signIn,
    requests,
    /** Answers every request so, until it is called with nothing. */
    refuseAll(status?: number, message = ""): void {
      refusal = status ? new Refused(status, message) : undefined;
    },
    stop,
    [Symbol.dispose]: stop,
  };
}
