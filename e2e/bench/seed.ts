// Fills a relay's database directly, as a million items would take hours through agents.
import { Database } from "bun:sqlite";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, type TestRelay } from "../rigs/relay.ts";

/** Real prose and code, which compresses and is searched as a reply would be. */
export const PROSE = [...new Bun.Glob("docs/*.md").scanSync(ROOT)]
  .sort()
  .map((path) => readFileSync(join(ROOT, path), "utf8"))
  .join("\n");
const PARAGRAPHS = PROSE.split("\n\n").filter(({ length }) => length > 80 && length < 400);

/** Adds a conversation for each size, titled "Job <index>.". Its last item is "The end of job <index>." `amend` may add to them. */
export async function seed(
  relay: TestRelay,
  sizes: number[],
  amend?: (db: Database, ids: string[]) => void,
): Promise<string[]> {
  await relay.kill("SIGTERM");
  const ids = sizes.map(() => crypto.randomUUID());
  {
    using db = new Database(join(relay.home, "beckon.db"));
    using conversation = db.prepare(
      "INSERT INTO conversations (id, title, titled, provider, cwd, mode, created_at, activity_at) VALUES (?, ?, 1, 'demo', ?, 'agent', ?4, ?4)",
    );
    using item = db.prepare(
      "INSERT INTO items (id, conversation_id, kind, running, created_at, details, text) VALUES (?, ?, ?, 0, ?, ?, ?)",
    );
    const tool = JSON.stringify({
      tool: { title: "bun test", action: "execute", status: "done", output: "12 pass" },
    });
    db.transaction(() => {
      for (const [index, id] of ids.entries()) {
        conversation.run(id, `Job ${index}.`, relay.folder, Date.now() - index * 60_000);
        for (let left = (sizes[index] ?? 0) - 1; left >= 0; left -= 1) {
          const [kind, details] =
            [
              ["agent", "{}"],
              ["tool", tool],
              ["tool", tool],
              ["user", '{"status":"sent"}'],
            ][left % 4] ?? [];
          const text = kind === "tool" ? "bun test" : PARAGRAPHS[left % PARAGRAPHS.length];
          item.run(
            Bun.randomUUIDv7(),
            id,
            kind,
            Date.now(),
            details,
            left === 0 ? `The end of job ${index}.` : text,
          );
        }
      }
      amend?.(db, ids);
    })();
  }
  await relay.start();
  while (relay.query("SELECT 1 FROM search_backlog LIMIT 1").length > 0) await Bun.sleep(200);
  return ids;
}
