import * as z from "zod";
import type { Tool } from "../../../shared/agents/tool.ts";
import type { ApproveCall } from "../../core/approvals/approve-call.ts";
import { denial } from "./approval-flow.ts";
import type { CallLog } from "./call-log.ts";

const creation = z.object({
  action: z.literal("create"),
  port: z.number().optional(),
  dir: z.string().optional(),
});

/** A preview's link exposes files or a server beyond this machine, so creating one needs approval each time. */
export function guardPreview(preview: Tool, needs: { approveCall: ApproveCall; callLog: CallLog }): Tool {
  return {
    ...preview,
    async run(input, context) {
      const wish = creation.safeParse(input).data;
      if (!wish) return preview.run(input, context);
      const targets = [
        wish.port !== undefined && `port ${wish.port}`,
        wish.dir !== undefined && `the folder ${wish.dir}`,
      ];
      const summary = `Publish ${targets.filter(Boolean).join(" and ")}`;
      const note = needs.callLog.noteFor(context, preview.name);
      note({ summary, decision: "asking" });
      const consent = await needs.approveCall(context, "publish", {
        question: "Publish a preview?",
        note: "Anyone who has the link can open it, without signing in.",
        detail: summary,
        detailFormat: "text",
      });
      if (!consent.allowed) {
        note({ decision: "denied", reason: consent.reason });
        return denial(consent);
      }
      const result = await preview.run(input, context);
      note({ decision: "allowed", outcome: result.isError ? "failed" : "done" });
      return result;
    },
  };
}
