// Builds every feature and hands each what it needs. Calls upward are given as functions here.
import { basename } from "node:path";
import type { WorkingAgent } from "../shared/features/settings.ts";
import type { SignInLink } from "../shared/http/access.ts";
import { Refusal } from "../shared/http/errors.ts";
import { createMcp, type Mcp } from "./agents/mcp/endpoint.ts";
import { createProviders } from "./agents/providers/providers.ts";
import { workerCommand } from "./agents/providers/worker-command.ts";
import { createSupervisor } from "./agents/supervisor/supervisor.ts";
import { createApproveCall } from "./core/approvals/approve-call.ts";
import { createGrants } from "./core/approvals/grants.ts";
import { createAskUser } from "./core/cards/ask-user.ts";
import { createCards } from "./core/cards/cards.ts";
import { cardRoutes } from "./core/cards/routes.ts";
import { type Conversations, createConversations } from "./core/conversations/conversations.ts";
import { createTrustedProjects } from "./core/projects/trusted-projects.ts";
import { createPush } from "./core/push/push.ts";
import { createLive } from "./core/sync/live.ts";
import { createPresence } from "./core/sync/presence.ts";
import { createErasure } from "./features/erasure/erasure.ts";
import { createToolbox, type Toolbox } from "./features/guarded/toolbox.ts";
import { createHandover } from "./features/handover/handover.ts";
import { createHosting } from "./features/hosting/hosting.ts";
import { createPeers } from "./features/peers/peers.ts";
import { peerRoutes } from "./features/peers/routes.ts";
import { createPreviews, type Previews } from "./features/previews/previews.ts";
import { beginRestore } from "./features/restore/restore.ts";
import { settingsRoutes } from "./features/settings/routes.ts";
import { createTeamwork, type Teamwork } from "./features/teamwork/teamwork.ts";
import { createWorkspace, type Workspace } from "./features/workspace/workspace.ts";
import { createCredentials } from "./platform/auth/credentials.ts";
import { createDeviceCookie } from "./platform/auth/device-cookie.ts";
import { createIdentify } from "./platform/auth/identify.ts";
import { appOrigin } from "./platform/auth/origins.ts";
import { authRoutes } from "./platform/auth/routes.ts";
import { newSecret } from "./platform/auth/secrets.ts";
import { createSignInLinks } from "./platform/auth/sign-in-links.ts";
import { removeOtherBuilds } from "./platform/build/builds.ts";
import { webRoutes } from "./platform/build/serve-app.ts";
import { bootId } from "./platform/config/boot.ts";
import { openConfig } from "./platform/config/config-file.ts";
import type { Home } from "./platform/config/home.ts";
import { listening } from "./platform/config/listening.ts";
import { log } from "./platform/config/log.ts";
import type { Config } from "./platform/config/schema.ts";
import { createHttpServer } from "./platform/http/server.ts";
import { lockHome, openDatabase } from "./platform/store/database.ts";
import { openDiskReserve } from "./platform/store/disk-reserve.ts";
import { createEventLog } from "./platform/store/event-log.ts";
import { createStore } from "./platform/store/store.ts";
import { createAlarms } from "./platform/store/time.ts";

/** The type of every route. The app and the command line call them through Eden. */
export type Api = Relay["api"];

export type Relay = Awaited<ReturnType<typeof startRelay>>;

/** `build` is the folder that holds the app. `onStopRequest` is called when `beckon stop` asks. */
export async function startRelay(home: Home, build: string, onStopRequest: (all: boolean) => void) {
  const reserve = openDiskReserve(home.database);
  // Even taking the lock needs room.
  reserve.releaseIfFull();
  const lock = lockHome(home.lock);
  if (!lock) {
    const remedy = "Stop it with `beckon stop`, or set another BECKON_HOME.";
    throw new Refusal("conflict", `Another relay is already running on ${home.root}. ${remedy}`);
  }
  removeOtherBuilds(build);
  const configFile = openConfig(home.config);
  for (const key of configFile.unknownKeys())
    log(`${home.config}: "${key}" is not a setting, and is ignored.`);
  const { host, port } = listening(configFile.current());
  const config = (): Config => ({ ...configFile.current(), host });

  const store = createStore(openDatabase(home.database));
  const restore = await beginRestore(home, store);
  const events = createEventLog(store);
  const alarms = createAlarms();
  const relayId = store.constant("relay_id", () => newSecret(6));

  const credentials = createCredentials(store, events, (id) => store.afterCommit(() => live.disconnect(id)));
  const cookie = createDeviceCookie(relayId, () => config().publicUrl);
  const links = createSignInLinks(store);
  const http = createHttpServer({
    host,
    port,
    controlSocket: home.controlSocket,
    identify: createIdentify({ credentials, cookie, config }),
    makeRoom: reserve.releaseIfFull,
    trustedProxies: () => config().trustedProxies,
  });
  const providers = createProviders({
    home,
    config: configFile,
    onChange: () => events.announce({ type: "changed", topic: "providers" }),
  });
  const grants = createGrants(store, events);
  const trustedProjects = createTrustedProjects(store, events);
  const cards = createCards({
    store,
    events,
    alarms,
    grants,
    host: () => conversations.cardHost,
    timeoutSeconds: () => config().cardTimeoutSeconds,
    now: Date.now,
  });
  const supervisor = createSupervisor({
    store,
    home,
    build: basename(build),
    workerCommand: () => workerCommand(home),
    host: () => conversations.workerHost,
  });
  const conversations: Conversations = createConversations({
    store,
    events,
    alarms,
    cards,
    supervisor,
    providers,
    credentials,
    config,
    trustedProjects,
    guard: {
      loopFor: (wish) => toolbox.guard.loopFor(wish),
      confine: (launch, loop) => toolbox.guard.confine(launch, loop),
    },
    claimAttachments: (id, uploads) => workspace.claimAttachments(id, uploads),
    onOwnerMessage: (id, text) => teamwork.onOwnerMessage(id, text),
    onArchived: (id) => teamwork.onArchived(id),
    onCallDelivered: (id, callId) => mcp.delivered(id, callId),
    keepsWorker: (id) => previews.keepsWorker(id),
    controlSocket: home.controlSocket,
  });
  const workspace: Workspace = createWorkspace({ store, home, conversations });
  const previews: Previews = createPreviews({
    store,
    events,
    alarms,
    home,
    config: configFile,
    relay: { port: http.port, origin: () => origin(), cookieName: cookie.name },
    conversations,
  });
  const presence = createPresence();
  const live = createLive({
    events,
    // A power cut can lose the last unsynced events, and their numbers would then be used again.
    logId: `${relayId}.${bootId().slice(0, 8)}`,
    presence,
    overview: () => ({ ...conversations.firstPage(), cards: cards.listOpen() }),
    opening: conversations.opening,
  });
  const push = createPush({ store, events, alarms, presence, config, cards, conversations });
  const web = await webRoutes(build);

  const origin = (): string => appOrigin(config(), http.port());
  const working = (): WorkingAgent[] =>
    conversations
      .working()
      .map(({ title, state }) => ({ title, state: state === "waiting" ? state : "working" }));
  const { receiveCard, withdraw } = conversations;
  const askUser = createAskUser({ cards, receiveCard, withdraw });
  const mcp: Mcp = createMcp({
    store,
    withdraw,
    toolsFor(id) {
      const common = [askUser, ...previews.tools, teamwork.tool];
      const tools = id && conversations.parts.table.find(id)?.guarded ? toolbox.toolsFor(id, common) : common;
      return tools.map(conversations.parts.silences.excusing);
    },
  });
  events.listen(({ relay }) => {
    if (relay.some(({ event }) => event.type === "changed" && ["settings", "peers"].includes(event.topic)))
      mcp.toolsChanged();
  });
  /** What the features of the top row choose from. */
  const core = {
    home,
    build: basename(build),
    reserve,
    config: configFile,
    store,
    events,
    alarms,
    cards,
    grants,
    providers,
    supervisor,
    conversations,
    workspace,
    previews,
    push,
    credentials,
    approveCall: createApproveCall(cards, receiveCard),
    toolsChanged: mcp.toolsChanged,
    port: http.port,
    origin,
  };
  const peerOptions = { ...core, relayId };
  const peers = createPeers(peerOptions);
  const teamwork: Teamwork = createTeamwork({ ...core, peers });
  const toolbox: Toolbox = await createToolbox(core);
  const hosting = createHosting(core);
  const handover = createHandover(core);
  const erasure = createErasure(core);
  /** What it did about a restored database. Empty at any other start. */
  const restoreReport = restore.settle(conversations.parts);
  const api = http.app
    .use(
      settingsRoutes({
        config: configFile,
        events,
        working,
        stopSoon: (all) => setTimeout(onStopRequest, 0, all),
      }),
    )
    .use(
      authRoutes({
        store,
        credentials,
        links,
        cookie,
        origin,
        attach: conversations.attach,
        snapshot: live.snapshot,
      }),
    )
    .use(providers.routes)
    .use(conversations.routes)
    .use(cardRoutes(cards, grants))
    .use(trustedProjects.routes)
    .use(mcp.routes)
    .use(peerRoutes(peers, peerOptions, teamwork.beforeUnpairing))
    .use(teamwork.routes)
    .use(toolbox.routes)
    .use(hosting.routes)
    .use(handover.routes)
    .use(workspace.routes)
    .use(previews.routes)
    .use(push.routes)
    .use(web)
    .use(live.routes);
  http.listen();

  supervisor.recover();
  cards.expireOverdue();
  previews.start();
  conversations.recover();
  push.start();
  teamwork.start();
  handover.start();
  hosting.start();
  erasure.start();

  return {
    api,
    /** Where it listens. */
    address: appOrigin({ ...config(), publicUrl: undefined }, http.port()),
    /** Where the owner opens the app. */
    origin: origin(),
    restoreReport,
    /** Undefined once a device has signed in. */
    firstLink: (): SignInLink | undefined =>
      credentials.list("device").length === 0 ? links.create(origin()) : undefined,
    working,
    /** Workers live on, unless `all`. */
    async stop(all: boolean): Promise<void> {
      reserve.releaseIfFull();
      if (all) conversations.endAllAgents();
      teamwork.stop();
      await supervisor.release();
      await Promise.all([
        http.stop(),
        previews.stop(),
        push.stop(),
        toolbox.stop(),
        hosting.stop(),
        handover.stop(),
      ]);
      erasure.finish();
      alarms.clearAll();
      store.close();
      lock[Symbol.dispose]();
    },
  };
}
