import type { Route } from "../http/route.ts";

export interface Handover {
  routes: Route[];
  start(): void;
  stop(): Promise<void>;
}

export function createHandover(_needs: object): Handover {
  return { routes: [], start: () => undefined, stop: async () => undefined };
}
