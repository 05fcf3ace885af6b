import { openLive } from "./live-client.ts";
import type { TestRelay } from "./relay.ts";

/** A signed-in device without a browser: its cookie, sent as the app's own page would. */
export async function signInDevice(relay: TestRelay, name = "Phone") {
  const { code } = await relay.api("POST /api/links");
  const origin = { origin: relay.url, "sec-fetch-site": "same-origin" };
  const response = await relay.request("POST", "/api/signin", { secret: code, name }, origin);
  const setCookie = response.headers.get("set-cookie") ?? "";
  const cookie = setCookie.split(";")[0] ?? "";
  const headers = { ...origin, cookie };
  return {
    cookie,
    headers,
    snapshot: response.body.snapshot,
    setCookie,
    request: (method: string, path: string, body?: unknown) => relay.request(method, path, body, headers),
    openLive: (query = "") => openLive(relay.url, headers, query),
  };
}
