// What every feature's routes are built on: an Elysia plugin with the `access` macro.
import { Elysia, type HTTPHeaders } from "elysia";
import { readJson } from "./input.ts";

/** `host` is the command line, on the control socket. It and `nobody` have no credential, so their id is empty. */
export type Caller = { id: string; name: string } & (
  | { role: "nobody" | "host" | "device" | "owner" | "peer" }
  | { role: "agent"; conversationId: string }
  | { role: "peer_devices"; credentialId: string }
);

/** The credential whose revocation must close the caller's sockets. */
export function credentialIdOf(caller: Caller): string {
  return caller.role === "peer_devices" ? caller.credentialId : caller.id;
}

/** Every route names one of these rules. */
export const accessRules = {
  open: { roles: ["nobody", "host", "device", "owner", "agent", "peer", "peer_devices"], who: "anyone" },
  owner: {
    roles: ["host", "device", "owner", "peer_devices"],
    who: "the owner: a signed-in device or an owner token, here or on a relay that was granted `devices`",
  },
  // For what would outlast that grant or pass it on.
  direct: { roles: ["host", "device", "owner"], who: "the owner, signed in to this relay itself" },
  device: { roles: ["device"], who: "a signed-in device" },
  agent: { roles: ["host", "agent"], who: "an agent token, from `beckon token create --role agent`" },
  peer: { roles: ["peer"], who: "a paired relay" },
  host: { roles: ["host"], who: "the `beckon` command on the relay's machine" },
} satisfies Record<string, { roles: Caller["role"][]; who: string }>;

export type Access = keyof typeof accessRules;

export type Admission = {
  caller: Caller;
  /** The network address that the request came from. */
  address: string;
};

/** Throws a Refusal for a caller that the rule does not admit. It may add a cookie to `responseHeaders`. */
export type Admit = (request: Request, access: Access, responseHeaders: HTTPHeaders) => Admission;

type None = Record<never, never>;
/** The server decorates every request with `admit`. */
type Decorated = { decorator: { admit: Admit }; store: None; derive: None; resolve: None };
type HookContext = { request: Request; set: { headers: HTTPHeaders }; admit: Admit };

/**
 * Begins a feature's plugin. `section` and each route's `summary` go into docs/routes.md.
 * Elysia parses a body, then transforms, then validates, so the first two both begin by admitting the caller.
 */
export function createRoutes(section: string) {
  return new Elysia<"", Decorated>({ detail: { tags: [section] } })
    .macro("summary", (summary: string) => ({ detail: { summary } }))
    .macro("access", (access: Access) => ({
      detail: { security: [{ [access]: [] }] },
      introspect(route: Record<string, unknown>) {
        // With a schema, the body is JSON whatever its Content-Type says. Without one, it is left to the handler.
        route.parse = !route.body
          ? "none"
          : ({ request, set, admit }: HookContext) => {
              admit(request, access, set.headers);
              return readJson(request);
            };
      },
      // Elysia reads the source of a hook, and misreads one that is written as a method.
      transform: (context: HookContext & { query: object }) => {
        const { request, set, admit } = context;
        admit(request, access, set.headers);
        // This replaces Elysia's own reading, which turns a value with a comma into a list. An empty value is left out.
        const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== "");
        context.query = Object.fromEntries(given);
      },
      resolve: ({ request, set, admit }: HookContext) => admit(request, access, set.headers),
    }));
}
