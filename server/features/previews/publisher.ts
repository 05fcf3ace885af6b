// Checks and describes previews, for both the agent's tool and the owner's routes.
import * as z from "zod";
import {
  LABEL_CHARACTERS,
  type Preview,
  type PreviewRequest,
  type PreviewTarget,
} from "../../../shared/features/previews.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { iso } from "../../platform/store/time.ts";
import type { Lane } from "./lane.ts";
import type { Ports } from "./ports.ts";
import type { OpenPreview, Registry } from "./registry.ts";
import { checkTarget } from "./targets.ts";

const YEAR_SECONDS = 365 * 24 * 3600;

/** Deliberately loose: `checkTarget` checks the values, and explains a refusal better than a schema can. */
export const requestFields = {
  port: z.number().optional(),
  dir: z.string().min(1).max(limits.pathCharacters).optional(),
  host: z.string().max(255).optional(),
  label: z.string().trim().max(LABEL_CHARACTERS).optional(),
};
export const lifetime = z.number().positive().max(YEAR_SECONDS).optional();

export type Publisher = ReturnType<typeof createPublisher>;

export interface PublisherOptions {
  lane: Lane;
  registry: Registry;
  ports: Ports;
  boundsOf(conversationId: string): Bounds;
}

export function createPublisher({ lane, registry, ports, boundsOf }: PublisherOptions) {
  function describe(preview: OpenPreview): Preview {
    const { closed: _closed, origin: _origin, createdAt, expiresAt, ...facts } = preview;
    return {
      ...facts,
      link: lane.linkTo(preview),
      online: registry.isOnline(preview),
      createdAt: iso(createdAt),
      expiresAt: expiresAt === undefined ? undefined : iso(expiresAt),
    };
  }

  return {
    /** Throws a Refusal unless the lane runs and the target may be published. */
    async check(conversationId: string, request: PreviewRequest): Promise<PreviewTarget> {
      const bounds = boundsOf(conversationId);
      const status = lane.status();
      if (!status.running) throw new Refusal("conflict", status.problem);
      return checkTarget(request, bounds, async (port) => lane.isOwnPort(port) || ports.isBeckonPort(port));
    },
    list: (conversationId?: string): Preview[] => registry.list(conversationId).map(describe),
    /** Throws a Refusal if it has been closed. */
    get(id: string): Preview {
      const preview = registry.list().find((each) => each.id === id);
      if (!preview) throw new Refusal("not_found", "That preview has been closed. Publish it again.");
      return describe(preview);
    },
  };
}
