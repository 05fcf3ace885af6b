import * as z from "zod";

/** The keys of config.json that `relay_tool` reads. */
export const teamworkKeys = {
  agentSessions: z.boolean().default(false),
  teamwork: z
    .object({
      /** Off, peers may still read and wait, but neither write nor watch. */
      inbound: z.boolean().default(true),
      loopGuard: z.int().min(1).max(500).default(30),
      coalesceSeconds: z.number().min(0).max(600).default(30),
      maxWaitSeconds: z.int().min(120).max(3600).default(600),
    })
    .prefault({}),
};
