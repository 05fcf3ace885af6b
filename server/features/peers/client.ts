import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { startOf } from "../../../shared/text/clip.ts";
import { nodeNet } from "../../platform/builtins.ts";
import { causeOf } from "../../platform/causes.ts";
import { isPrivateAddress, isPrivateName } from "../../platform/http/addresses.ts";
import { readJson } from "../../platform/http/input.ts";

const TIMEOUT_MS = 15_000;
/** For requests that the owner waits on in the app. */
export const SHORT_TIMEOUT_MS = 5000;

/** With `offline`, the peer may still have done what was asked. `unauthorized` means that this relay has no valid key. */
export class PeerFailure extends Error {
  constructor(
    readonly kind: "offline" | "unauthorized" | "refused",
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

interface PeerRequest<Answer> {
  path: string;
  body?: unknown;
  answer: z.ZodType<Answer>;
  /** For a long poll: how long the peer may keep the request open. It is added to the timeout. */
  holdMs?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** False to use a new connection. A pooled one may have died unnoticed while either machine slept. */
  keepalive?: boolean;
}

const errorSchema = z.object({ error: z.object({ message: z.string() }) });

export async function callPeer<Answer>(
  { name, url, key }: { name: string; url: string | null; key: string | null },
  { path, body = {}, answer, holdMs = 0, timeoutMs = TIMEOUT_MS, signal, keepalive }: PeerRequest<Answer>,
): Promise<Answer> {
  if (!url)
    throw new PeerFailure(
      "unauthorized",
      `${name} can reach this relay, but not the other way. Pair them both ways.`,
    );
  const timeout = AbortSignal.timeout(Math.ceil(timeoutMs + holdMs));
  let response: Response;
  let json: unknown;
  try {
    response = await fetch(`${url}${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify(body),
      // A redirect would carry the key to an address that nobody checked.
      redirect: "error",
      keepalive,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    if (response.status >= 500) throw new Error(`it answered ${response.status}`);
    json = await readJson(response);
  } catch (error) {
    signal?.throwIfAborted();
    const cause = error instanceof Refusal ? "what answered is not a relay" : causeOf(error);
    throw new PeerFailure(
      "offline",
      `${name} did not answer (${cause}). Check that it is running at ${url}.`,
    );
  }
  if (!response.ok) throw refusalOf(name, response.status, json, key !== null);
  const read = answer.safeParse(json);
  if (read.success) return read.data;
  throw new PeerFailure(
    "refused",
    `${name} gave an answer that this version cannot read. Update both relays.`,
  );
}

function refusalOf(name: string, status: number, json: unknown, hadKey: boolean): PeerFailure {
  if (status === 401 && hadKey) {
    return new PeerFailure(
      "unauthorized",
      `${name} no longer takes this relay's key. Pair them again in Settings → Relays.`,
    );
  }
  const message = startOf(errorSchema.safeParse(json).data?.error.message ?? `It answered ${status}.`, 500);
  return new PeerFailure("refused", `${name} refused: ${message}`, status);
}

/** Keys are sent to this address, so plain HTTP is allowed only on a private network or a tailnet. */
export function checkedOrigin(address: string): string {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Refusal(
      "invalid_input",
      "That is no pairing link. Make one on the other relay, in Settings → Relays.",
    );
  }
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const isPrivate = nodeNet().isIP(host)
    ? isPrivateAddress(host)
    : isPrivateName(host) || host.endsWith(".ts.net");
  if (url.protocol === "https:" || isPrivate) return url.origin;
  throw new Refusal(
    "invalid_input",
    `${url.origin} is not a private address, so it needs HTTPS. Run \`beckon setup\` on that relay.`,
  );
}
