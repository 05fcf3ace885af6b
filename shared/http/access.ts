import type { Snapshot } from "../sync/live.ts";

export interface Device {
  id: string;
  name: string;
  /** The device that is asking. */
  current: boolean;
  createdAt: string;
  lastSeenAt: string;
}

export interface Token {
  id: string;
  name: string;
  role: "owner" | "agent";
  createdAt: string;
  lastSeenAt: string;
}

export interface SignInLink {
  /** `/signin#<secret>`. A fragment never reaches a server, so fetching the link uses nothing up. */
  url: string;
  code: string;
  expiresAt: string;
}

export interface AccessApi {
  /** `secret` is the link's fragment or the typed code. Sets the device's cookie. */
  "POST /api/signin": { body: { secret: string; name?: string }; answer: { ok: true; snapshot: Snapshot } };
  "POST /api/signout": { answer: { ok: true } };
  "POST /api/links": { answer: SignInLink };
  "GET /api/devices": { answer: { devices: Device[] } };
  "DELETE /api/devices/:id": { answer: { ok: true } };
  "GET /api/tokens": { answer: { tokens: Token[] } };
  "DELETE /api/tokens/:id": { answer: { ok: true } };
  /** Only on the control socket. With `reuse`, an attached conversation of that name and folder is used again. */
  "POST /api/tokens": {
    body: { role: "owner" | "agent"; name: string; cwd?: string; reuse?: boolean };
    answer: { id: string; token: string };
  };
}
