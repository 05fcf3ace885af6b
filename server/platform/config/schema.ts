// Every key of config.json, with its default. docs/configuration.md explains them.

import * as z from "zod";
import { rules, type Touch, touchWords } from "../../../shared/features/guarded.ts";
import type { Tunnel } from "../../../shared/features/hosting.ts";

const YEAR_SECONDS = 365 * 24 * 3600;

const port = z.int().min(0).max(65535);
const seconds = z.number().positive().max(YEAR_SECONDS);
const strings = z.record(z.string(), z.string());

export const HAS_PATH = /^https?:\/\/[^/?#]+\/[^?#]/i;
export const NO_SUB_PATH =
  "Serving Beckon under a sub-path is not supported, so give it a host name or a port of its own";

const origin = z
  .string()
  .trim()
  .refine((text) => /^https?:\/\/[^/?#]+\/?$/i.test(text) && URL.canParse(text), {
    error: 'expected an address with no path, such as "https://laptop.example.net"',
  })
  .transform((text) => new URL(text).origin);

const providerSchema = z.object({
  label: z.string().min(1).optional(),
  command: z
    .array(z.string(), { error: 'expected a list of arguments, such as ["my-agent", "--acp"]' })
    .min(1)
    .optional(),
  env: strings.optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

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

const EXPECTED_LANE_ORIGIN =
  'expected an http or https address with no path, such as "https://*.example.net" or "https://a.example.net"';

const laneOrigin = z
  .string()
  .trim()
  .max(300)
  .refine(
    (text) => /^https?:\/\/(\*\.)?[^/?#*@\s]+\/?$/i.test(text) && URL.canParse(text),
    EXPECTED_LANE_ORIGIN,
  )
  .transform((text) => new URL(text).origin.replace("%2A", "*"));

const laneOrigins = z
  .preprocess(
    (given) => (typeof given === "string" ? [given] : given),
    z.array(laneOrigin, EXPECTED_LANE_ORIGIN).max(64, "expected a list of 64 at most"),
  )
  .refine(
    (list) => list.length < 2 || !list.some((each) => each.includes("*")),
    "a wildcard must stand alone, since it has room for every preview",
  )
  .transform((list) => [...new Set(list)]);

/** The preview lane's settings without their defaults, so that an update can give only some of them. */
export const laneFields = {
  enabled: z.boolean(),
  host: z.string().trim().min(1).max(253),
  port,
  publicUrl: laneOrigins,
  funnel: z.boolean(),
};

const touch = z.enum(Object.keys(touchWords) as Touch[]);

const mcpServerSchema = z
  .strictObject({
    command: z
      .array(z.string(), { error: 'expected a list of arguments, such as ["my-server"]' })
      .min(1)
      .optional(),
    env: strings.optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: strings.optional(),
  })
  .refine(({ command, url }) => !command !== !url, 'expected either "command" or "url"');
export type McpServerConfig = z.infer<typeof mcpServerSchema>;

export const configSchema = z.object({
  name: z.string().trim().min(1).max(100).optional(),
  host: z.string().trim().min(1).default("127.0.0.1"),
  port: port.default(4747),
  publicUrl: z
    .string()
    .refine((text) => !HAS_PATH.test(text.trim()), `expected an address with no path. ${NO_SUB_PATH}`)
    .pipe(origin)
    .optional(),
  /** Host names that may reach the relay, beside loopback's and `publicUrl`'s. */
  allowedHosts: z.array(z.string().trim().toLowerCase()).default([]),
  cardTimeoutSeconds: seconds.default(8 * 3600),
  workerIdleSeconds: seconds.default(600),
  /** How long an agent that was started while the owner typed waits for the message. With 0, none is started. */
  headStartSeconds: z.number().min(0).max(3600).default(120),
  /** Whether agents that Beckon starts get its tools. */
  relayTools: z.boolean().default(true),
  /** The proxies whose `X-Forwarded-For` and `X-Forwarded-Proto` headers are trusted. */
  trustedProxies: z.array(network, 'expected a list, such as ["127.0.0.1"]').default([]),
  tunnel: tunnel.optional(),
  keepAwake: z.boolean().default(true),
  push: z
    .object({
      /** Whom a push service may contact about this relay. */
      subject: z
        .string()
        .trim()
        .regex(/^(mailto:\S+@\S+|https:\/\/\S+)$/, "expected a mailto: or https: address")
        .optional(),
      /** Origins that may take pushes although they are not public HTTPS. */
      allowedOrigins: z.array(origin).default([]),
      reminderSeconds: seconds.default(1800),
      /** How long someone at the desk has to answer a terminal before the phone is told. */
      terminalHoldSeconds: seconds.default(15),
    })
    .prefault({}),
  previews: z
    .object({
      enabled: laneFields.enabled.default(false),
      host: laneFields.host.default("127.0.0.1"),
      port: laneFields.port.default(4748),
      publicUrl: laneFields.publicUrl.default([]),
      funnel: laneFields.funnel.default(false),
    })
    .prefault({}),
  /** The default is beside the home folder. */
  worktreesFolder: z
    .string()
    .trim()
    .regex(/^~?\//, 'expected a whole path, such as "~/worktrees"')
    .optional(),
  agentSessions: z.boolean().default(false),
  teamwork: z
    .object({
      /** If false, peers may still read and wait, but may neither write nor watch. */
      inbound: z.boolean().default(true),
      loopGuard: z.int().min(1).max(500).default(30),
      coalesceSeconds: z.number().min(0).max(600).default(30),
      maxWaitSeconds: z.int().min(120).max(3600).default(600),
    })
    .prefault({}),
  sandbox: z.boolean().default(true),
  loops: z
    .record(z.string(), z.strictObject({ approvals: z.partialRecord(touch, z.enum(rules)) }))
    .default({}),
  mcpServers: z
    .record(z.string().regex(/^[a-z][a-z0-9-]{0,19}$/i), mcpServerSchema, {
      error: ({ code }) =>
        code === "invalid_key" ? "expected a name of up to 20 letters, digits and hyphens" : undefined,
    })
    .default({}),
  providers: z.record(z.string(), providerSchema).default({}),
});
export type Config = z.infer<typeof configSchema>;
