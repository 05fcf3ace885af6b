import type { PreviewRequest } from "../../../shared/features/previews.ts";

const LOCAL_ADDRESS =
  /(?<![\w.-])(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{4,5})(?!\d)(\/[^\s<>()[\]`"'*]{0,2000})?/gi;

export interface LocalAddress {
  port: number;
  /** What follows the first slash. */
  page: string;
}

/** The first mention of each local port, except Beckon's own. */
export function localAddresses(text: string): LocalAddress[] {
  const found = new Map<number, LocalAddress>();
  for (const [, digits, path = ""] of text.matchAll(LOCAL_ADDRESS)) {
    const port = Number(digits);
    if (!found.has(port)) found.set(port, { port, page: path.slice(1).replace(/[.,;:!?]+$/, "") });
  }
  found.delete(Number(location.port));
  return [...found.values()];
}

/** A port, a pasted local address, or else a folder. */
export function readTarget(typed: string): PreviewRequest {
  const port = /^:?(\d+)$/.exec(typed)?.[1];
  if (port) return { port: Number(port) };
  const isAddress = /^(https?:\/\/|[^/\s]+:\d+(\/|$))/i.test(typed);
  const address = typed.includes("://") ? typed : `http://${typed}`;
  if (!isAddress || !URL.canParse(address)) return { dir: typed };
  const url = new URL(address);
  return { port: Number(url.port), host: url.hostname === "0.0.0.0" ? undefined : url.hostname };
}
