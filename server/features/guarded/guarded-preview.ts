import * as z from "zod";
import type { Tool } from "../../../shared/agents/tool.ts";
import { type ApprovalRequest, approvalFor } from "../../../shared/approvals/approval.ts";
import type { Approvals } from "../../core/approvals/approvals.ts";
import { denial } from "./approval-flow.ts";
import type { CallLog } from "./call-log.ts";

const creation = z.object({
  action: z.literal("create"),
  port: z.number().optional(),
  dir: z.string().optional(),
});

/** A preview's link exposes files or a server beyond this machine, so creating one needs approval each time. */
export function guardPreview(preview: Tool, needs: { approvals: Approvals; callLog: CallLog }): Tool {
  return {
    ...preview,
    async run(input, context) {
      const wanted = creation.safeParse(input).data;
      if (!wanted) return preview.run(input, context);
      const targets = [
        wanted.port !== undefined && `port ${wanted.port}`,
        wanted.dir !== undefined && `the folder ${wanted.dir}`,
      ];
      const summary = `Publish ${targets.filter(Boolean).join(" and ")}`;
      const note = needs.callLog.noteFor(context, preview.name);
      note({ summary, decision: "asking" });
      const request: ApprovalRequest = {
        action: { source: "declared_tool", name: preview.name, input: wanted },
        question: "Publish a preview?",
        detail: summary,
        detailFormat: "text",
      };
      const why = "Anyone who has the link can open it, without signing in.";
      const consent = await needs.approvals.ask(context, "publish", approvalFor(request, [{ why }]));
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
