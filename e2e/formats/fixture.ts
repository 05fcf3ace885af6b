import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createApiClient } from "../rigs/api-client.ts";
import { startRelay } from "../rigs/relay.ts";

/** A relay of this version on a copy of a fixture's database. */
export async function openFixture(folder: string) {
  const relay = await startRelay({ config: { agentSessions: true } });
  await relay.kill("SIGTERM");
  for (const suffix of ["-wal", "-shm"]) rmSync(join(relay.home, `beckon.db${suffix}`), { force: true });
  copyFileSync(join(folder, "beckon.db"), join(relay.home, "beckon.db"));
  await relay.start();
  return {
    ...relay,
    ...createApiClient(relay.url, await relay.createToken("owner", "Reader"), relay.folder),
  };
}
