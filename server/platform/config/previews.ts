import * as z from "zod";

const EXPECTED =
  'expected an address with no path, such as "https://*.example.net" or "https://a.example.net"';

const origin = z
  .string()
  .trim()
  .refine((text) => /^https?:\/\/(\*\.)?[^/?#*@\s]+\/?$/i.test(text) && URL.canParse(text), EXPECTED)
  .transform((text) => new URL(text).origin.replace("%2A", "*"));

const origins = z
  .preprocess((given) => (typeof given === "string" ? [given] : given), z.array(origin, EXPECTED).max(64))
  .refine(
    (list) => list.length < 2 || !list.some((each) => each.includes("*")),
    "a wildcard must stand alone, since it has room for every preview",
  )
  .transform((list) => [...new Set(list)]);

/** Without their defaults, so that a change can name only some. */
export const laneFields = {
  enabled: z.boolean(),
  host: z.string().trim().min(1),
  port: z.int().min(0).max(65535),
  publicUrl: origins,
  funnel: z.boolean(),
};

export const previewsSchema = z
  .object({
    enabled: laneFields.enabled.default(false),
    host: laneFields.host.default("127.0.0.1"),
    port: laneFields.port.default(4748),
    publicUrl: laneFields.publicUrl.default([]),
    funnel: laneFields.funnel.default(false),
  })
  .prefault({});
