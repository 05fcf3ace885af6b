import { basename } from "node:path";
import type { ContentType } from "./media-type.ts";

const PDF = "application/pdf";
/** If a file is opened as a page, it runs no script and does not get the relay's origin. */
const SANDBOX =
  "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
/** Browsers will not show a PDF in a sandbox. */
const PDF_POLICY = "frame-ancestors 'none'";

/** Sends a file that an agent or the owner wrote, from the relay's origin. Bun handles range requests itself. */
export function sendFile(request: Request, path: string, type: ContentType | undefined): Response {
  const file = Bun.file(path);
  const etag = `"${file.size}-${file.lastModified}"`;
  const headers = { ...contentHeaders(path, type), "accept-ranges": "bytes", etag };
  if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
  return new Response(file, { headers });
}

/** The headers that make a file's content safe to serve from the relay's origin. */
export function contentHeaders(path: string, type: ContentType | undefined): Record<string, string> {
  const shownAs = type?.mimeType === PDF || type?.media ? type?.mimeType : undefined;
  return {
    "cache-control": "private, no-cache",
    "content-disposition": `${shownAs ? "inline" : "attachment"}; ${fileNameParameters(basename(path))}`,
    "content-security-policy": policyFor(shownAs),
    "content-type": shownAs ?? "application/octet-stream",
  };
}

export function policyFor(mimeType: string | undefined): string {
  return mimeType === PDF ? PDF_POLICY : SANDBOX;
}

/** A header holds only ASCII, so RFC 6266 sends a plain fallback and the percent-encoded name. */
function fileNameParameters(name: string): string {
  const plain = name.replace(/[^\w .-]/g, "_");
  const encoded = encodeURIComponent(name.toWellFormed()).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `filename="${plain}"; filename*=UTF-8''${encoded}`;
}
