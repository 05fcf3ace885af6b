import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Snapshot } from "../../../shared/sync/live.ts";
import { type Route, route } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { iso } from "../store/time.ts";
import type { Credential, Credentials, Role } from "./credentials.ts";
import type { DeviceCookie } from "./device-cookie.ts";
import { nameDevice } from "./device-name.ts";
import { createGuesses } from "./guesses.ts";
import type { SignInLinks } from "./sign-in-links.ts";

export interface AuthRoutesOptions {
  store: Store;
  credentials: Credentials;
  links: SignInLinks;
  cookie: DeviceCookie;
  origin(): string;
  /** Lets a new device draw Home without waiting for its socket. */
  snapshot(): Snapshot;
  /** Makes an attached conversation, and gives its id. */
  attach(title: string, cwd: string | undefined, reuse: boolean): string;
}

const name = z.string().trim().min(1).max(limits.titleCharacters);

export function authRoutes({
  store,
  credentials,
  links,
  cookie,
  origin,
  attach,
  snapshot,
}: AuthRoutesOptions): Route[] {
  const guesses = createGuesses();

  function revoke(id: string, ...roles: Role[]): { ok: true } {
    if (credentials.list(...roles).some((credential) => credential.id === id)) credentials.revoke(id);
    return { ok: true };
  }

  return [
    route("POST /api/signin", {
      access: "open",
      body: z.object({ secret: z.string().max(1000), name: name.optional() }),
      handle({ body, request, address, headers, caller }) {
        guesses.check(address);
        store.commit(() => {
          if (!links.redeem(body.secret)) {
            guesses.wrong(address);
            const remedy = "Get a new one with `beckon link`, or from Settings on a signed-in device.";
            throw new Refusal(
              "unauthorized",
              `That link or code is wrong, used or over ten minutes old. ${remedy}`,
            );
          }
          if (caller.role !== "device") {
            const device = credentials.issue(
              "device",
              body.name ?? nameDevice(request.headers.get("user-agent") ?? ""),
            );
            cookie.write(request, headers, device.secret);
          }
        });
        return { ok: true, snapshot: snapshot() };
      },
    }),
    route("POST /api/signout", {
      access: "device",
      handle({ caller, request, headers }) {
        cookie.write(request, headers, "");
        return revoke(caller.id, "device");
      },
    }),
    route("POST /api/links", { access: "owner", handle: () => links.create(origin()) }),
    route("GET /api/devices", {
      access: "owner",
      handle: ({ caller }) => ({
        devices: credentials.list("device").map((device) => ({
          ...summaryOf(device),
          current: caller.role === "device" && caller.id === device.id,
        })),
      }),
    }),
    route("DELETE /api/devices/:id", {
      access: "owner",
      handle: ({ params }) => revoke(params.id, "device"),
    }),
    route("GET /api/tokens", {
      access: "owner",
      handle: () => ({
        tokens: credentials
          .list("owner", "agent")
          .map((token) => ({ ...summaryOf(token), role: token.role === "owner" ? "owner" : "agent" })),
      }),
    }),
    route("DELETE /api/tokens/:id", {
      access: "owner",
      handle: ({ params }) => revoke(params.id, "owner", "agent"),
    }),
    route("POST /api/tokens", {
      access: "host",
      body: z.object({
        role: z.enum(["owner", "agent"]),
        name,
        cwd: z.string().max(limits.pathCharacters).optional(),
        reuse: z.boolean().optional(),
      }),
      handle: ({ body }) =>
        store.commit(() => {
          const conversationId =
            body.role === "agent" ? attach(body.name, body.cwd, body.reuse ?? false) : undefined;
          const { id, secret } = credentials.issue(body.role, body.name, conversationId);
          return { id, token: secret };
        }),
    }),
  ];
}

function summaryOf({ id, name, createdAt, lastSeenAt }: Credential): {
  id: string;
  name: string;
  createdAt: string;
  lastSeenAt: string;
} {
  return { id, name, createdAt: iso(createdAt), lastSeenAt: iso(lastSeenAt) };
}
