import * as z from "zod";

export const previewsSchema = z.object({}).prefault({});
