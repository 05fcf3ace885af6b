// The worker's agent: started for the first turn, and again only when a change of mode needs it.

import type { WorkerEvent, WorkerSpec } from "../../../shared/agents/worker.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { messageOf } from "../../../shared/http/errors.ts";
import { builtInProfiles, profileOf } from "../providers/catalog.ts";
import type { AgentSettings, Driver, DriverHost, RelayTools } from "../providers/driver.ts";
import type { Profile } from "../providers/profile.ts";
import { mustAsk } from "./mode-policy.ts";
import { MEDIA_NOTE } from "./model-messages.ts";
import { waitForGroupToEmpty } from "./shutdown.ts";

export type Agent = ReturnType<typeof createAgent>;

interface AgentOptions {
  spec: WorkerSpec;
  tools?: RelayTools;
  host: DriverHost;
  send(event: WorkerEvent): void;
  onRestart(): void;
}

const USUAL_REMEDY = "Sign in with its own command on the relay's machine, then send your message again.";

export function signInRemedyOf({ login }: Profile): string {
  return login?.remedy ?? USUAL_REMEDY;
}

export function createAgent({ spec, tools, host, send, onRestart }: AgentOptions) {
  const { launch, cwd, attachments } = spec;
  const profile = profileOf(launch.provider);
  const signInRemedy = signInRemedyOf(profile);
  // Other agents learn how to embed media from Beckon's MCP server. Several built-in ones hide that from the
  // model, so they are told in the first prompt.
  const needsInstructions = builtInProfiles.includes(profile) && !profile.resolveCwd;
  let instructions: string[] = [];
  let { sessionId } = spec;
  let run: { mustAsk: boolean; lifetime: AbortController; driver?: Driver } | undefined;

  async function end(): Promise<void> {
    run?.lifetime.abort();
    await run?.driver?.ended;
    await waitForGroupToEmpty();
  }

  async function start({ mode, model, effort }: AgentSettings): Promise<Driver> {
    run = { mustAsk: mustAsk(mode), lifetime: new AbortController() };
    const { signal } = run.lifetime;
    const options = {
      launch,
      cwd,
      attachments,
      sessionId,
      model,
      effort,
      mustAsk: run.mustAsk,
      tools,
      signInRemedy,
      host,
      signal,
    };
    try {
      run.driver = await profile.start(options);
    } catch (error) {
      run.lifetime.abort();
      host.emit({ type: "lost", reason: messageOf(error) });
      throw error;
    }
    if (needsInstructions && sessionId !== run.driver.sessionId) instructions = [MEDIA_NOTE];
    sessionId = run.driver.sessionId;
    send({ type: "session", sessionId, canSteer: run.driver.canSteer });
    return run.driver;
  }

  return {
    /**
     * Starts the agent if needed, or restarts it if the mode requires that. A failure is also emitted as
     * `lost`.
     */
    async driverFor(settings: AgentSettings): Promise<Driver> {
      if (!run?.driver) return start(settings);
      if (!run.driver.mustAskNeedsRestart || run.mustAsk === mustAsk(settings.mode)) return run.driver;
      await end();
      onRestart();
      return start(settings);
    },
    /** The driver of the agent that is running, if one is. */
    running: (): Driver | undefined => run?.driver,
    /** Whether this mode can be enforced on the running agent without restarting it. */
    canEnforce: (mode: Mode): boolean => !mustAsk(mode) || !run?.driver?.mustAskNeedsRestart || run.mustAsk,
    /** Instructions to send with the first prompt of a new session. Later calls return nothing. */
    takeInstructions: (): string[] => instructions.splice(0),
    end,
  };
}
