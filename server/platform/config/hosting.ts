import * as z from "zod";
import type { Tunnel } from "../../../shared/features/hosting.ts";

const network = z
  .string()
  .trim()
  .pipe(
    z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], {
      error: 'expected an IP address or a range, such as "127.0.0.1" or "172.16.0.0/12"',
    }),
  );

const tunnel: z.ZodType<Tunnel> = z.discriminatedUnion(
  "kind",
  [
    z.object({ kind: z.literal("tailscale") }),
    z.object({ kind: z.literal("cloudflare"), id: z.guid("expected the tunnel's UUID") }),
    z.object({ kind: z.literal("quick"), previews: z.boolean().default(false) }),
  ],
  { error: 'expected a "kind" of "tailscale", "cloudflare" or "quick". `beckon setup` writes it' },
);

/** The keys of config.json that say how the relay is reached and kept up. */
export const hostingKeys = {
  /** Those whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed. */
  trustedProxies: z.array(network, 'expected a list, such as ["127.0.0.1"]').default([]),
  tunnel: tunnel.optional(),
  keepAwake: z.boolean().default(true),
};
