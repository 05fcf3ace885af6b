/** The longest that browsers allow. Each visit renews it. */
const LIFETIME_SECONDS = 400 * 24 * 3600;

export type DeviceCookie = ReturnType<typeof createDeviceCookie>;

/** Named for the relay, so that two relays on one host do not sign each other out. */
export function createDeviceCookie(relayId: string, publicUrl: () => string | undefined) {
  const name = `beckon_${relayId}`;

  function isSecure(request: Request): boolean {
    const origin = request.headers.get("origin");
    if (origin) return origin.startsWith("https:");
    // The server removes this header unless a trusted proxy sent it.
    if (request.headers.get("x-forwarded-proto") === "https") return true;
    return publicUrl() === `https://${request.headers.get("host")}`;
  }

  return {
    name,
    /**
     * Returns every cookie with this name. A page on another port or subdomain can set one too, and the
     * browser may send that one first.
     */
    readAll: (request: Request): string[] =>
      (request.headers.get("cookie") ?? "")
        .split(";")
        .flatMap((pair) => new Bun.CookieMap(pair.trim()).get(name) ?? []),
    /** The value for a Set-Cookie header. An empty secret removes the cookie. */
    header(request: Request, secret: string): string {
      const maxAge = secret === "" ? 0 : LIFETIME_SECONDS;
      const options = {
        httpOnly: true,
        sameSite: "strict",
        secure: isSecure(request),
        path: "/",
        maxAge,
      } as const;
      return new Bun.Cookie(name, secret, options).serialize();
    },
  };
}
