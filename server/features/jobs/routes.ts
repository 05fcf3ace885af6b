import * as z from "zod";
import type { Job, RunningJob, Script } from "../../../shared/features/jobs.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { limits } from "../../../shared/http/limits.ts";
import { CLOSE_REVOKED } from "../../../shared/sync/live.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import { log } from "../../platform/config/log.ts";
import { createRoutes, credentialIdOf } from "../../platform/http/routes.ts";
import { runOnce } from "../../platform/store/commands.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Jobs } from "./jobs.ts";
import type { Bridge, DeviceSocket } from "./terminal-bridge.ts";

export interface JobRoutesOptions {
  store: Store;
  jobs: Jobs;
  conversations: Pick<Conversations, "get" | "folderOf" | "read">;
  credentials: Pick<Credentials, "onRevoked">;
  isSettingUp(conversationId: string): boolean;
  now(): number;
}

const commandSchema = z.object({
  id: commandId,
  command: z
    .string()
    .max(limits.commandCharacters)
    .regex(/\S/, "expected a command")
    .refine((command) => !command.includes("\0"), "expected a command without a NUL character"),
  replaces: z.string().max(200).optional(),
  notAfter: z.iso.datetime().optional(),
});

export function jobRoutes(options: JobRoutesOptions) {
  const { store, jobs, conversations, credentials, now } = options;
  /** `bridge` is missing until its code has loaded. A device sends nothing before the terminal's first frame. */
  const viewers = new Map<DeviceSocket, { credentialId: string; bridge?: Bridge }>();

  async function attach(device: DeviceSocket, credentialId: string, jobId: string): Promise<void> {
    viewers.set(device, { credentialId });
    try {
      const { openBridge } = await import("./terminal-bridge.ts");
      const viewer = viewers.get(device);
      const socket = jobs.terminalSocketOf(jobId);
      if (viewer && socket) viewer.bridge = openBridge(device, socket);
      else device.close();
    } catch (error) {
      log("Could not open a terminal", error);
      device.close();
    }
  }

  function detach(device: DeviceSocket): void {
    viewers.get(device)?.bridge?.close();
    viewers.delete(device);
  }

  credentials.onRevoked((id) => {
    for (const [device, { credentialId }] of viewers) {
      if (credentialId !== id) continue;
      device.close(CLOSE_REVOKED, "Signed out");
      detach(device);
    }
  });

  return createRoutes("Jobs")
    .post(
      "/api/conversations/:id/jobs",
      async ({ params, body }): Promise<Job> => {
        const { runCommand } = await import("./by-hand.ts");
        const command = {
          id: body.id,
          conversationId: params.id,
          content: ["job", body.command, body.replaces],
        };
        runOnce(store, command, () => {
          runCommand(options, params.id, body);
          return null;
        });
        return jobs.fetch(body.id);
      },
      {
        access: "owner",
        body: commandSchema,
        summary:
          "[Runs a command](jobs.md#from-a-script) in its folder as job `id`, and returns the job at once.",
      },
    )
    .get(
      "/api/conversations/:id/jobs",
      ({ params }): { jobs: RunningJob[]; now: string } => ({
        jobs: jobs.runningIn(conversations.get(params.id).id),
        now: new Date(now()).toISOString(),
      }),
      { access: "owner", summary: "`{jobs, now}`: its running jobs, oldest first, and the relay's time." },
    )
    .get(
      "/api/conversations/:id/scripts",
      async ({ params }): Promise<{ scripts: Script[] }> => {
        const folder = conversations.folderOf(params.id);
        const { scriptsIn } = await import("./scripts.ts");
        return { scripts: folder.startsWith("/") ? await scriptsIn(folder) : [] };
      },
      {
        access: "owner",
        summary: "`{scripts: [{command, about?}]}`: the commands that its project defines.",
      },
    )
    .post(
      "/api/conversations/:id/shell",
      async ({ params }): Promise<Job> => {
        const { openShell } = await import("./by-hand.ts");
        return jobs.fetch(openShell(options, params.id));
      },
      { access: "owner", summary: "The job of its shell, which is started unless it is running." },
    )
    .get("/api/jobs/:id", ({ params }): Job => jobs.fetch(params.id), {
      access: "owner",
      summary: "A [job](jobs.md#from-a-script): `{id, title, state, exitCode?, cause?, output}` and more.",
    })
    .post(
      "/api/jobs/:id/stop",
      async ({ params }): Promise<Job> => {
        jobs.stop(params.id);
        await jobs.followed(params.id);
        return jobs.fetch(params.id);
      },
      { access: "owner", summary: "Ends the job and all that it started, and answers with the job." },
    )
    .ws("/api/jobs/:id/terminal", {
      access: "owner",
      summary: "The [socket](jobs.md#the-terminals-socket) of a job's terminal.",
      open: ({ raw, data }) => void attach(raw, credentialIdOf(data.caller), data.params.id),
      message: ({ raw }, message) => viewers.get(raw)?.bridge?.pass(message),
      close: ({ raw }) => detach(raw),
    });
}
