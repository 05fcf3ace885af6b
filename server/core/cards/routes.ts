import * as z from "zod";
import { DISMISSED } from "../../../shared/cards/cards.ts";
import { commandId, seenCursor } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { pageSize } from "../../platform/http/input.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { Cards } from "./cards.ts";

const answerSchema = z.object({
  id: commandId,
  choices: z.array(z.string().max(limits.labelCharacters)).max(limits.choicesPerCard).optional(),
  text: z.string().optional(),
  values: z.record(z.string(), z.unknown()).optional(),
  rule: z.string().max(limits.questionCharacters).optional(),
  decline: z.boolean().optional(),
  seen: seenCursor,
});

export function cardRoutes(cards: Cards) {
  return createRoutes("Cards")
    .get("/api/cards", () => ({ cards: cards.listOpenWhole() }), {
      access: "owner",
      summary: "`{cards}`: every open card, oldest first, with its whole `detail`.",
    })
    .get("/api/cards/history", ({ query }) => cards.history(query.limit ?? 30, query.cursor), {
      access: "owner",
      query: z.object({
        limit: pageSize(200),
        cursor: z
          .string()
          .regex(/^\d+\.\d+$/)
          .optional(),
      }),
      summary:
        "`{cards, nextCursor?}`: settled cards, newest first, with `answeredBy` and `delivery`. 30 unless `limit` says.",
    })
    .get(
      "/api/cards/:id",
      ({ params, query }) => {
        const card = cards.find(params.id);
        return query.detail === "first" && !("status" in card) ? cards.findBrief(params.id) : card;
      },
      {
        access: "owner",
        query: z.object({ detail: z.enum(["whole", "first"]).optional() }),
        summary:
          "The card, or with `status` how it was settled. `detail=first` gives a long one's first part.",
      },
    )
    .get(
      "/api/cards/:id/detail",
      ({ params, query: { part = 1 } }) => {
        const text = cards.detailPart(params.id, part);
        if (text === undefined) throw new Refusal("not_found", `This card's detail has no part ${part}.`);
        return { text };
      },
      {
        access: "owner",
        query: z.object({ part: z.coerce.number().int().min(1).optional() }),
        summary:
          "`{text}`: one part of the card's detail, the first unless `part` says, also after the card has closed.",
      },
    )
    .post(
      "/api/cards/:id/answer",
      ({ params, body: { seen, ...body }, caller }) => {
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
      {
        access: "owner",
        body: answerSchema,
        summary: "Answers the card, and returns it settled. `choices` are labels.",
      },
    )
    .post(
      "/api/cards/:id/dismiss",
      ({ params }) => {
        const request = cards.requestOf(params.id);
        if (!request) throw new Refusal("not_found", "There is no such card.");
        if (request.body.kind !== "ask")
          throw new Refusal("conflict", "An agent waits for this card. Answer it, or use Stop.");
        if (request.state === "open") cards.close(request.id, DISMISSED);
        return { ok: true };
      },
      {
        access: "owner",
        summary: "Closes an ask, a card that does not block, without an answer. Its agent is told.",
      },
    );
}
