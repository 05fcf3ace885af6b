import * as z from "zod";
import type { Token } from "../../../shared/http/access.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Snapshot } from "../../../shared/sync/live.ts";
import { createRoutes } from "../http/routes.ts";
import type { EventLog } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";
import { iso } from "../store/time.ts";
import type { Credential, Credentials, Role } from "./credentials.ts";
import type { DeviceCookie } from "./device-cookie.ts";
import { createGuesses } from "./guesses.ts";
import type { SignInLinks } from "./sign-in-links.ts";

interface AuthRoutesOptions {
  store: Store;
  events: EventLog;
  credentials: Credentials;
  links: SignInLinks;
  cookie: DeviceCookie;
  origin(): string;
  /** Lets a new device draw Home without waiting for its socket. */
  snapshot(): Snapshot;
  /** Creates an attached conversation, and returns its id. */
  attach(title: string, cwd: string | undefined, reuse: boolean): string;
  /** The conversation of the terminal session that started this process, if there is one. */
  conversationAbove(pid: number, cwd: string | undefined): string | undefined;
}

const name = z.string().trim().min(1).max(limits.titleCharacters);

export function authRoutes({
  store,
  events,
  credentials,
  links,
  cookie,
  origin,
  attach,
  conversationAbove,
  snapshot,
}: AuthRoutesOptions) {
  const guesses = createGuesses();

  function revoke(id: string, ...roles: Role[]): { ok: true } {
    if (credentials.list(...roles).some((credential) => credential.id === id)) credentials.revoke(id);
    return { ok: true };
  }

  /** A second "Safari on iPhone" is "Safari on iPhone 2". */
  function unusedName(wanted: string): string {
    const taken = new Set(credentials.list("device").map((device) => device.name));
    let candidate = wanted;
    for (let number = 2; taken.has(candidate); number++) candidate = `${wanted} ${number}`;
    return candidate;
  }

  return createRoutes("Devices and tokens")
    .post(
      "/api/signin",
      ({ body, request, address, set, caller }) => {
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
              body.name ?? unusedName(nameDevice(request.headers.get("user-agent") ?? "")),
            );
            set.headers["set-cookie"] = cookie.header(request, device.secret);
          } else events.announce({ type: "changed", topic: "devices" });
        });
        return { ok: true, snapshot: snapshot() };
      },
      {
        access: "open",
        body: z.object({ secret: z.string().max(1000), name: name.optional() }),
        summary: "Trades a sign-in link's fragment, or its code, for a cookie and a first `snapshot`.",
      },
    )
    .post(
      "/api/signout",
      ({ caller, request, set }) => {
        set.headers["set-cookie"] = cookie.header(request, "");
        return revoke(caller.id, "device");
      },
      { access: "device", summary: "Revokes the calling device." },
    )
    .post("/api/links", () => links.create(origin()), {
      access: "direct",
      summary: "`{id, url, code, expiresAt}`: a new sign-in link.",
    })
    .get("/api/links/:id", ({ params }) => ({ valid: links.isValid(params.id) }), {
      access: "direct",
      summary: "`{valid}`: false once the sign-in link is used or too old.",
    })
    .get(
      "/api/devices",
      ({ caller }) => ({
        devices: credentials.list("device").map((device) => ({
          ...summaryOf(device),
          current: caller.role === "device" && caller.id === device.id,
        })),
      }),
      { access: "direct", summary: "`{devices}`: those that are signed in." },
    )
    .patch(
      "/api/devices/:id",
      ({ params, body }) => {
        if (!credentials.renameDevice(params.id, body.name))
          throw new Refusal("not_found", "That device is no longer signed in. Add it again to name it.");
        return { ok: true };
      },
      { access: "direct", body: z.object({ name }), summary: "Renames a device." },
    )
    .delete("/api/devices/:id", ({ params }) => revoke(params.id, "device"), {
      access: "direct",
      summary: "Revokes a device.",
    })
    .get(
      "/api/tokens",
      () => ({
        tokens: credentials
          .list("owner", "agent")
          .map((token): Token => ({ ...summaryOf(token), role: token.role === "owner" ? "owner" : "agent" })),
      }),
      { access: "direct", summary: "`{tokens}`, without their secrets." },
    )
    .delete("/api/tokens/:id", ({ params }) => revoke(params.id, "owner", "agent"), {
      access: "direct",
      summary: "Revokes a token.",
    })
    .post(
      "/api/tokens",
      ({ body }) =>
        store.commit(() => {
          const { role, pid, cwd, reuse = false } = body;
          const conversationId =
            role === "agent"
              ? (pid && conversationAbove(pid, cwd)) || attach(body.name, cwd, reuse)
              : undefined;
          const { id, secret } = credentials.issue(body.role, body.name, conversationId);
          return { id, token: secret };
        }),
      {
        access: "host",
        body: z.object({
          role: z.enum(["owner", "agent"]),
          name,
          cwd: z.string().max(limits.pathCharacters).optional(),
          reuse: z.boolean().optional(),
          pid: z.int().min(2).optional(),
        }),
        summary:
          "`{id, token}`. With `reuse`, an agent token gets the attached conversation of that name and folder. With `pid`, it gets that of the terminal session which started that process.",
      },
    );
}

function summaryOf({ id, name, createdAt, lastSeenAt }: Credential): {
  id: string;
  name: string;
  createdAt: string;
  lastSeenAt: string;
} {
  return { id, name, createdAt: iso(createdAt), lastSeenAt: iso(lastSeenAt) };
}

const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Mac: /Macintosh/,
  Windows: /Windows/,
  Linux: /Linux/,
};
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };

/** A name by which the owner knows a device in the list, such as "Safari on iPhone". */
function nameDevice(userAgent: string): string {
  const first = (patterns: Record<string, RegExp>): string | undefined =>
    Object.entries(patterns).find(([, pattern]) => pattern.test(userAgent))?.[0];
  return [first(BROWSERS), first(SYSTEMS)].filter(Boolean).join(" on ") || "A browser";
}
