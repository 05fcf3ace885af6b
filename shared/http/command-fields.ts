import * as z from "zod";

/** The id that a sender gives its command. */
export const commandId = z.guid({ error: "expected a UUID made by the sender" });

/** The last event that a device had when the owner tapped. */
export const seenCursor = z.int().min(0).optional();
