// A program: starts a relay, prints each route that Elysia has with its schemas as JSON Schema, and stops.
import * as z from "zod";
import { ensureBuild } from "../../server/platform/build/builds.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { startRelay } from "../../server/relay.ts";

const home = openHome();
const relay = await startRelay(home, await ensureBuild(home.cache), () => undefined);
const jsonSchema = (schema, io) => schema && z.toJSONSchema(schema, { io, unrepresentable: "any" });
const routes = relay.api.routes.map(({ method, path, hooks: { detail, query, body } }) => ({
  method,
  path,
  section: detail.tags[0],
  summary: detail.summary,
  access: Object.keys(detail.security[0])[0],
  // Every query parameter is text on the way in, so what it must read as says more.
  query: jsonSchema(query, "output"),
  body: jsonSchema(body, "input"),
}));
await Bun.write(Bun.stdout, JSON.stringify(routes));
await relay.stop(true);
process.exit(0);
