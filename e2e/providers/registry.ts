import { claude } from "../../server/agents/providers/profiles/claude.ts";

/** A package registry on loopback whose only package takes the name of Claude's adapter. */
export async function startRegistry() {
  const { name, version } = claude.package;
  const manifest = { name, version, scripts: { postinstall: "touch $HOME/script-ran" } };
  const files = { "package/package.json": JSON.stringify(manifest), "package/dist/index.js": "" };
  const tarball = await new Bun.Archive(files, { compress: "gzip" }).bytes();
  const state = { hasTarball: true, heldUntil: Promise.resolve() };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      await state.heldUntil;
      if (request.url.endsWith(".tgz"))
        return new Response(tarball, { status: state.hasTarball ? 200 : 404 });
      const dist = { tarball: `${server.url}package.tgz` };
      return Response.json({
        name,
        versions: { [version]: { ...manifest, dist } },
        "dist-tags": { latest: version },
      });
    },
  });
  return {
    state,
    env: { BUN_CONFIG_REGISTRY: server.url.href },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
