// The handshake: initialize, authenticate, then resume the agent's history or begin a new one.
import { type McpServer, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { VERSION } from "../../../platform/config/version.ts";
import { type DriverOptions, RELAY_SERVER, type RelayTools } from "../driver.ts";
import { freshStartNotice } from "../driver-events.ts";
import { type Connection, Declined } from "./connection.ts";
import type { Setup } from "./dialect.ts";
import type { Call, Forking } from "./forking.ts";
import { type Offer, offerSchema } from "./settings.ts";

const INITIALIZE_TIMEOUT_MS = 20_000;
export const OPEN_TIMEOUT_MS = 90_000;

const initializeSchema = z.object({
  protocolVersion: z.literal(PROTOCOL_VERSION),
  agentCapabilities: z
    .object({
      loadSession: z.boolean().nullish(),
      promptCapabilities: z.object({ image: z.boolean().nullish() }).nullish(),
      mcpCapabilities: z.object({ http: z.boolean().nullish() }).nullish(),
      sessionCapabilities: z
        .object({ resume: z.unknown().optional(), list: z.unknown().optional() })
        .nullish(),
    })
    .nullish(),
  _meta: z.object({ steering: z.object({ supported: z.boolean().nullish() }).nullish() }).nullish(),
});
type InitializeResult = z.infer<typeof initializeSchema>;
type Capabilities = InitializeResult["agentCapabilities"];

export interface Session {
  id: string;
  offer: Offer;
  isFork?: boolean;
  advertisesSteering: boolean;
  takesImages: boolean;
}

export async function initialize(agent: Connection, setup: Setup): Promise<InitializeResult> {
  const hello = {
    protocolVersion: PROTOCOL_VERSION,
    clientInfo: { name: "beckon", version: VERSION },
    // Without `form`, an agent hides its question tool. Without `notices`, its warnings arrive as replies.
    // Without `url`, Claude silently declines an MCP server's request to open a link.
    clientCapabilities: { elicitation: { form: {}, url: {} }, session: { notices: {}, compaction: {} } },
  };
  const timeoutMs = setup.slowToStart ? OPEN_TIMEOUT_MS : INITIALIZE_TIMEOUT_MS;
  const initialized = await agent.call("initialize", hello, initializeSchema, timeoutMs);
  if (setup.authenticate) await agent.call("authenticate", setup.authenticate, z.unknown(), OPEN_TIMEOUT_MS);
  return initialized;
}

export async function openSession(
  agent: Connection,
  setup: Setup,
  { launch, cwd, sessionId, fork, tools, host }: DriverOptions,
  forking?: Forking,
): Promise<Session> {
  const initialized = await initialize(agent, setup);
  const capabilities = initialized.agentCapabilities;
  const abilities = {
    advertisesSteering: initialized._meta?.steering?.supported === true,
    takesImages: capabilities?.promptCapabilities?.image === true,
  };

  const mcpServers = tools && !setup.declaresTools ? [relayServer(tools, capabilities)] : [];
  const params = { cwd, mcpServers, _meta: setup.meta };
  const call = timedCall(agent);
  try {
    // Codex opens its fork at once, but lists its commands only when it resumes.
    const id = sessionId ?? (fork && (await forking?.fork(call, fork, params)));
    if (id) {
      const offer = await call(resumeMethod(capabilities), { ...params, sessionId: id }, offerSchema);
      return { id, offer, isFork: !sessionId, ...abilities };
    }
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    if (sessionId) host.emit(freshStartNotice(launch.label, error.message));
    else console.error("Could not fork the history:", error.message);
  }
  const created = offerSchema.extend({ sessionId: z.string() });
  const offer = await call("session/new", params, created);
  return { id: offer.sessionId, offer, ...abilities };
}

function resumeMethod(capabilities: Capabilities): string {
  if (capabilities?.sessionCapabilities?.resume) return "session/resume";
  if (capabilities?.loadSession) return "session/load";
  throw new Declined("It keeps no history between runs.");
}

function relayServer(tools: RelayTools, capabilities: Capabilities): McpServer {
  if (capabilities?.mcpCapabilities?.http) {
    const { url, headers } = tools.http();
    return { type: "http", name: RELAY_SERVER, url, headers: namedValues(headers) };
  }
  const { command, env } = tools.stdio();
  const [program = "", ...args] = command;
  return { name: RELAY_SERVER, command: program, args, env: namedValues(env) };
}

function namedValues(record: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(record).map(([name, value]) => ({ name, value }));
}

/** Gives each call the time limit for opening a session. */
export function timedCall(agent: Connection): Call {
  return (method, params, answer) => agent.call(method, params, answer, OPEN_TIMEOUT_MS);
}
