import { nodeZlib } from "../builtins.ts";

/** A smaller response fits in one packet without compression. */
const COMPRESS_FROM_BYTES = 1400;
/** A larger one is compressed on another thread, so that other requests need not wait. */
const INLINE_BYTES = 200_000;
const LEVEL = { level: 3 } as const;

export function acceptsEncoding(request: Request, encoding: string): boolean {
  const offers = (request.headers.get("Accept-Encoding") ?? "").replaceAll(" ", "").split(",");
  return offers.some((offer) => {
    const [name, weight = "1"] = offer.split(";q=");
    return name === encoding && Number(weight) > 0;
  });
}

export async function jsonResponse(request: Request, answer: unknown): Promise<Response> {
  const text = JSON.stringify(answer);
  const headers = { "content-type": "application/json;charset=utf-8" };
  if (text.length < COMPRESS_FROM_BYTES || !acceptsEncoding(request, "gzip"))
    return new Response(text, { headers });
  return new Response(await gzip(text), { headers: { ...headers, "content-encoding": "gzip" } });
}

async function gzip(text: string): Promise<Uint8Array<ArrayBuffer>> {
  if (text.length <= INLINE_BYTES) return Bun.gzipSync(text, LEVEL);
  return new Promise((resolve, reject) =>
    nodeZlib().gzip(text, LEVEL, (error, bytes) => (error ? reject(error) : resolve(bytes))),
  );
}
