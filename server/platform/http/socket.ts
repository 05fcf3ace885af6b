import type { Elysia } from "elysia";
import { logged } from "../config/log.ts";
import type { Access, Visit } from "./route.ts";

export interface Socket {
  send(text: string): void;
  close(code: number, reason: string): void;
}

export interface SocketSession {
  /** Gets the frame parsed as JSON where it is JSON, and otherwise as it came. */
  receive(frame: unknown): void;
  closed(): void;
}

export interface SocketRoute {
  path: string;
  access: Access;
  open(visit: Omit<Visit, "params">, socket: Socket): SocketSession;
}

/** `admit` throws for a caller that may not connect. */
export function mountSocket(
  app: Elysia,
  route: SocketRoute,
  admit: (request: Request, headers: Headers) => Omit<Visit, "params">,
): void {
  const visits = new WeakMap<Request, Omit<Visit, "params">>();
  const sessions = new WeakMap<object, SocketSession>();
  app.ws(route.path, {
    beforeHandle({ request, set }) {
      const headers = new Headers();
      visits.set(request, admit(request, headers));
      // A device that only watches makes no other request, so its cookie is renewed here.
      Object.assign(set.headers, Object.fromEntries(headers));
    },
    open({ raw, data }) {
      const visit = visits.get(data.request);
      if (!visit) return raw.terminate();
      const socket: Socket = {
        send: (text) => void raw.sendText(text, true),
        close: (code, reason) => raw.close(code, reason),
      };
      logged("opening a socket", () => sessions.set(raw, route.open(visit, socket)))();
      if (!sessions.has(raw)) raw.terminate();
    },
    message({ raw }, frame) {
      logged("reading a socket", () => sessions.get(raw)?.receive(frame))();
    },
    close({ raw }) {
      logged("closing a socket", () => sessions.get(raw)?.closed())();
    },
  });
}
