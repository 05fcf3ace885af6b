// What Beckon takes on the disk, and the housekeeping that no other feature does for itself. docs/storage.md has the rules.

import type { Storage } from "../../../shared/features/storage.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import { pruneWorkerLogs } from "../../platform/config/log-files.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { DiskReserve } from "../../platform/store/disk-reserve.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { pruneBackups, removeDrafts } from "./backups.ts";
import { measureHome } from "./measuring.ts";
import { shrinkStep } from "./shrinking.ts";

interface StorageOptions {
  home: Home;
  store: Store;
  alarms: Alarms;
  reserve: DiskReserve;
}

const HOUR_MS = 3600_000;
/** Other work gets its turn between the steps in which the database shrinks. */
const STEP_MS = 20;

export function createStorage({ home, store, alarms, reserve }: StorageOptions) {
  function tidyHourly(): void {
    alarms.set("storage", Date.now() + HOUR_MS, tidyHourly);
    logged("removing old logs", pruneWorkerLogs)(home);
    logged("removing drafts", removeDrafts)(home);
    logged("removing old backups", pruneBackups)(home);
    logged("reserving room on the disk", reserve.fill)();
    shrinkSoon();
  }

  function shrinkSoon(): void {
    alarms.set("shrinking", Date.now() + STEP_MS, () => shrinkStep(store, reserve) && shrinkSoon());
  }

  return {
    routes: createRoutes("Storage").get(
      "/api/storage",
      async ({ request }): Promise<Storage> => ({
        path: home.root,
        bytes: await measureHome(home, request.signal),
        freeBytes: reserve.freeBytes(),
      }),
      {
        access: "owner",
        summary:
          "`{path, bytes, freeBytes}`: what [each part](storage.md) of the home folder takes on disk. It may take a while.",
      },
    ),
    start: tidyHourly,
  };
}
