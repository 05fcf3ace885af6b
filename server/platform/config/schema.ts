import * as z from "zod";
import { guardedKeys } from "./guarded.ts";
import { hostingKeys } from "./hosting.ts";
import { previewsSchema } from "./previews.ts";
import { teamworkKeys } from "./teamwork.ts";

const YEAR_SECONDS = 365 * 24 * 3600;

const port = z.int().min(0).max(65535);
const seconds = z.number().positive().max(YEAR_SECONDS);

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
  env: z.record(z.string(), z.string()).optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

export const configSchema = z.object({
  name: z.string().trim().min(1).max(100).optional(),
  host: z.string().trim().min(1).default("127.0.0.1"),
  port: port.default(4747),
  publicUrl: origin.optional(),
  /** Host names that may reach the relay, beside loopback's and `publicUrl`'s. */
  allowedHosts: z.array(z.string().trim().toLowerCase()).default([]),
  cardTimeoutSeconds: seconds.default(8 * 3600),
  workerIdleSeconds: seconds.default(600),
  /** Whether agents that Beckon starts get its tools. */
  relayTools: z.boolean().default(true),
  ...hostingKeys,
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
    })
    .prefault({}),
  previews: previewsSchema,
  ...teamworkKeys,
  ...guardedKeys,
  providers: z.record(z.string(), providerSchema).default({}),
});
export type Config = z.infer<typeof configSchema>;
