// The baseline: the least that a server on Elysia, zod and SQLite can be.
import { Database } from "bun:sqlite";
import { Elysia } from "elysia";
import * as z from "zod";

const db = new Database(`${process.env.HOME}/bare.db`);
db.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS notes (text TEXT)");
const note = z.object({ text: z.string() });

new Elysia()
  .get("/", () => new Response("<!doctype html><h1>Bare</h1>", { headers: { "content-type": "text/html" } }))
  .get("/api/health", () => ({ ok: true }))
  .post("/notes", ({ body }) => db.run("INSERT INTO notes VALUES (?)", [note.parse(body).text]))
  .listen({ hostname: "127.0.0.1", port: Number(process.env.BECKON_PORT) }, ({ url }) =>
    console.log(`listening on ${url.origin}`),
  );
