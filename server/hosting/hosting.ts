import type { Route } from "../http/route.ts";

export interface Hosting {
  routes: Route[];
  start(): void;
  stop(): Promise<void>;
}

export function createHosting(_needs: object): Hosting {
  return { routes: [], start: () => undefined, stop: async () => undefined };
}
