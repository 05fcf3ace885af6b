import { chmodSync, existsSync, type FSWatcher, rmSync, watch } from "node:fs";
import { dirname } from "node:path";
import { makeSocketFolder } from "../config/home.ts";
import { log } from "../config/log.ts";

/** Wait this long after a change, so that a program which is deleting the folder can finish. */
const SETTLE_MS = 250;
const RETRY_MS = 5000;

/** Serves on a socket that only the owner can open, and makes it again when something removes it or its folder. */
export function serveControlSocket(
  path: string,
  handle: (request: Request) => Promise<Response>,
): { stop(): Promise<void> } {
  /** Earlier servers keep running, because they may still have requests in progress. */
  const servers: Bun.Server<undefined>[] = [];
  let watcher: FSWatcher | undefined;
  let timer: Timer | undefined;

  function listen(): void {
    makeSocketFolder(dirname(path));
    rmSync(path, { force: true });
    servers.push(
      Bun.serve({
        unix: path,
        fetch(request, server) {
          server.timeout(request, 0);
          return handle(request);
        },
      }),
    );
    chmodSync(path, 0o600);
  }

  function checkIn(delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(check, delay);
  }

  function check(): void {
    watcher?.close();
    try {
      if (!existsSync(path)) {
        log(`${path} was removed, as by a cleaner of temporary files. Making it again.`);
        listen();
      }
      watcher = watch(dirname(path), () => checkIn(SETTLE_MS)).on("error", () => checkIn(RETRY_MS));
    } catch (error) {
      log(`Could not look after ${path}`, error);
      checkIn(RETRY_MS);
    }
  }

  listen();
  check();
  return {
    async stop() {
      clearTimeout(timer);
      watcher?.close();
      await Promise.all(servers.map((server) => server.stop(true)));
    },
  };
}
