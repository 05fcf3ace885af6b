import { join, resolve } from "node:path";
import type { PermissionRequest } from "@github/copilot-sdk";
import { type Action, RELAY_SERVER } from "../driver.ts";

/** One of Copilot's permission requests as an action. `workspace` is where it keeps its plan. */
export function actionOf(request: PermissionRequest, cwd: string, workspace: string | undefined): Action {
  const base = { id: request.toolCallId ?? crypto.randomUUID(), paths: [] };
  const leavesSandbox = "requestSandboxBypass" in request && request.requestSandboxBypass;
  const input = leavesSandbox ? { outsideItsSandbox: true } : undefined;
  switch (request.kind) {
    case "shell": {
      const {
        fullCommandText: command,
        intention: purpose,
        resolvedWorkingDirectory: folder = cwd,
      } = request;
      const where = folder === cwd ? undefined : { cwd: folder };
      return { ...base, kind: "execute", title: command, command, purpose, input: { ...input, ...where } };
    }
    case "write": {
      const path = resolve(cwd, request.fileName);
      const draftsPlan = workspace !== undefined && path === join(workspace, "plan.md");
      const diff = request.diff.trimStart();
      return {
        ...base,
        kind: draftsPlan ? "own" : "edit",
        title: `Edit ${path}`,
        paths: [path],
        diff,
        input,
      };
    }
    case "read":
      return {
        ...base,
        kind: "read",
        title: `Read ${request.path}`,
        paths: [request.path],
        input: { ...input, path: request.path },
      };
    case "url":
      return { ...base, kind: "fetch", title: `Fetch ${request.url}`, input: { ...input, url: request.url } };
    case "mcp": {
      const kind = request.serverName === RELAY_SERVER ? "own" : "other";
      return { ...base, kind, title: `${request.serverName}: ${request.toolTitle}`, input: request.args };
    }
    case "hook":
      return { ...base, kind: "other", title: request.toolName, input: request.toolArgs };
    default: {
      const { kind, toolCallId: _id, ...details } = request;
      return {
        ...base,
        kind: "other",
        title: "toolName" in request ? request.toolName : kind,
        input: details,
      };
    }
  }
}
