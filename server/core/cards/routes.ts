import * as z from "zod";
import { DISMISSED } from "../../../shared/cards/cards.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { commandId, pageSize, seenCursor } from "../../platform/http/input.ts";
import { type Route, route } from "../../platform/http/route.ts";
import type { Grants } from "../approvals/grants.ts";
import type { Cards } from "./cards.ts";

const answerSchema = z.object({
  id: commandId,
  choices: z.array(z.string().max(limits.labelCharacters)).max(limits.choicesPerCard).optional(),
  text: z.string().optional(),
  values: z.record(z.string(), z.unknown()).optional(),
  decline: z.boolean().optional(),
  seen: seenCursor,
});

export function cardRoutes(cards: Cards, grants: Grants): Route[] {
  return [
    route("GET /api/cards", { access: "owner", handle: () => ({ cards: cards.listOpenWhole() }) }),
    route("GET /api/cards/history", {
      access: "owner",
      query: z.object({
        limit: pageSize(30, 200),
        cursor: z
          .string()
          .regex(/^\d+\.\d+$/)
          .optional(),
      }),
      handle: ({ query }) => cards.history(query.limit, query.cursor),
    }),
    route("GET /api/cards/:id", { access: "owner", handle: ({ params }) => cards.find(params.id) }),
    route("GET /api/cards/:id/detail", {
      access: "owner",
      query: z.object({ part: z.coerce.number().int().min(1).default(1) }),
      handle({ params, query }) {
        const text = cards.detailPart(params.id, query.part);
        if (text === undefined)
          throw new Refusal("not_found", `This card's detail has no part ${query.part}.`);
        return { text };
      },
    }),
    route("POST /api/cards/:id/answer", {
      access: "owner",
      body: answerSchema,
      handle({ params, body: { seen, ...body }, caller }) {
        const length = (body.text?.length ?? 0) + (body.values ? JSON.stringify(body.values).length : 0);
        if (length > limits.answerCharacters) {
          const remedy = "Shorten it, and send the rest as a message.";
          throw new Refusal(
            "too_large",
            `An answer may be ${limits.answerCharacters} characters at most. ${remedy}`,
          );
        }
        return cards.answer(params.id, body, { ...caller, seen });
      },
    }),
    route("POST /api/cards/:id/dismiss", {
      access: "owner",
      handle({ params }) {
        const request = cards.requestOf(params.id);
        if (!request) throw new Refusal("not_found", "There is no such card.");
        if (request.route !== "event")
          throw new Refusal("conflict", "An agent waits for this card. Answer it, or use Stop.");
        if (request.state === "open") cards.close(request.id, DISMISSED);
        return { ok: true };
      },
    }),
    route("GET /api/grants", {
      access: "owner",
      query: z.object({ conversationId: z.string().optional() }),
      handle: ({ query }) => ({ grants: grants.list(query.conversationId) }),
    }),
    route("DELETE /api/grants/:id", {
      access: "owner",
      handle({ params }) {
        grants.revoke(params.id);
        return { ok: true };
      },
    }),
  ];
}
