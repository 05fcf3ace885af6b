import * as z from "zod";
import { rules, type Touch, touchWords } from "../../../shared/features/guarded.ts";

const touch = z.enum(Object.keys(touchWords) as Touch[]);
const strings = z.record(z.string(), z.string());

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

/** The keys of config.json that guarded conversations read. */
export const guardedKeys = {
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
};
