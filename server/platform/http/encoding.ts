/** A smaller response fits in one packet without compression. */
const COMPRESS_FROM_BYTES = 1400;

export function acceptsEncoding(request: Request, encoding: string): boolean {
  const offers = (request.headers.get("Accept-Encoding") ?? "").replaceAll(" ", "").split(",");
  return offers.some((offer) => {
    const [name, weight = "1"] = offer.split(";q=");
    return name === encoding && Number(weight) > 0;
  });
}

export function jsonResponse(request: Request, answer: unknown): Response {
  const text = JSON.stringify(answer);
  const headers = { "content-type": "application/json;charset=utf-8" };
  if (text.length < COMPRESS_FROM_BYTES || !acceptsEncoding(request, "gzip"))
    return new Response(text, { headers });
  return new Response(Bun.gzipSync(text, { level: 3 }), {
    headers: { ...headers, "content-encoding": "gzip" },
  });
}
