import { Database } from "bun:sqlite";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createApiClient } from "../rigs/api-client.ts";
import { startRelay } from "../rigs/relay.ts";

/** A relay of this version that finds a fixture's database in its home folder, as after an upgrade. */
export async function openFixture(folder: string) {
  const relay = await startRelay({ config: { agentSessions: true } });
  await relay.kill("SIGTERM");
  for (const name of ["beckon.db-wal", "beckon.db-shm", "restore-records"])
    rmSync(join(relay.home, name), { recursive: true, force: true });
  copyFileSync(join(folder, "beckon.db"), join(relay.home, "beckon.db"));
  {
    // A fixture is kept as a backup is, and would otherwise count as restored.
    using db = new Database(join(relay.home, "beckon.db"));
    db.run("DELETE FROM meta WHERE key = 'synced_changes'; PRAGMA journal_mode = WAL");
  }
  await relay.start();
  return {
    ...relay,
    ...createApiClient(relay.url, await relay.createToken("owner", "Reader"), relay.folder),
  };
}
