// Finds or makes what a cloud conversation needs: an agent, an environment and a session.
import type { Anthropic } from "@anthropic-ai/sdk";
import { messageOf, Refusal } from "../../../../shared/http/errors.ts";
import type { DriverOptions } from "../driver.ts";
import { freshStartNotice } from "../driver-events.ts";
import { type Api, statusOf } from "./api.ts";
import { ASK_USER_TOOL } from "./calls.ts";
import { MOUNT_PATH, parseRepository } from "./repository.ts";

export type Session = Anthropic.Beta.Sessions.BetaManagedAgentsSession;

const NAME = "Beckon";
const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
const SYSTEM = `You are a coding agent. The repository is checked out at ${MOUNT_PATH}. The owner follows you on a phone, and sees only your messages and tool calls.`;

/** Every tool that can change something asks first, and the conversation's mode decides. */
const TOOLSET: Anthropic.Beta.Agents.BetaManagedAgentsAgentToolset20260401Params = {
  type: "agent_toolset_20260401",
  default_config: { permission_policy: { type: "always_ask" } },
  configs: (["read", "glob", "grep"] as const).map((name) => ({
    name,
    permission_policy: { type: "always_allow" },
  })),
};

export async function openSession(api: Api, options: DriverOptions): Promise<Session> {
  const { sessionId, launch, host } = options;
  if (sessionId) {
    try {
      const session = await api.sessions.retrieve(sessionId);
      if (session.status !== "terminated" && !session.archived_at) return session;
      host.emit(freshStartNotice(launch.label, "Its session has ended."));
    } catch (error) {
      if (statusOf(error) !== 404) throw error;
      host.emit(freshStartNotice(launch.label, messageOf(error)));
    }
  }
  return createSession(api, options);
}

async function createSession(
  api: Api,
  { launch: { env }, cwd, tools, ...wanted }: DriverOptions,
): Promise<Session> {
  const { name, branch } = parseRepository(cwd);
  const effort = EFFORTS.find((each) => each === wanted.effort);
  if (wanted.effort && !effort)
    throw new Refusal(
      "invalid_input",
      `There is no effort "${wanted.effort}". Choose one of: ${EFFORTS.join(", ")}.`,
    );
  const usualModel = env.ANTHROPIC_MODEL ?? "";
  const agentId = await findOrMake(api.agents.list(), () =>
    api.agents.create({ name: NAME, model: usualModel }),
  );
  const environmentId =
    env.ANTHROPIC_ENVIRONMENT_ID ??
    (await findOrMake(api.environments.list(), () =>
      api.environments.create({ name: NAME, config: { type: "cloud" } }),
    ));
  return api.sessions.create({
    // Everything is given here, so an edit of the stored agent cannot let a tool run unasked.
    agent: {
      type: "agent_with_overrides",
      id: agentId,
      model: { id: wanted.model ?? usualModel, effort },
      system: SYSTEM,
      tools: tools ? [TOOLSET, ASK_USER_TOOL] : [TOOLSET],
      mcp_servers: [],
    },
    environment_id: environmentId,
    title: `${NAME}: ${cwd}`,
    resources: [
      {
        type: "github_repository",
        url: `https://github.com/${name}`,
        authorization_token: env.GITHUB_TOKEN,
        checkout: branch ? { type: "branch", name: branch } : undefined,
        mount_path: MOUNT_PATH,
      },
    ],
  });
}

async function findOrMake(
  existing: AsyncIterable<{ id: string; name: string }>,
  make: () => Promise<{ id: string }>,
): Promise<string> {
  for await (const { id, name } of existing) if (name === NAME) return id;
  return (await make()).id;
}
