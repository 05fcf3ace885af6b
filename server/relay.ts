// Builds the layers from the bottom up. Each part is handed only what was built before it, and calls upward through hooks.

import type { Machines } from "../shared/features/peers.ts";
import type { WorkingAgent } from "../shared/features/settings.ts";
import type { SignInLink } from "../shared/http/access.ts";
import { Refusal } from "../shared/http/errors.ts";
import { createMcp } from "./agents/mcp/endpoint.ts";
import { createProviders } from "./agents/providers/providers.ts";
import { createSupervisor } from "./agents/supervisor/supervisor.ts";
import { createApprovals } from "./core/approvals/approvals.ts";
import { createAskUser } from "./core/cards/ask-user.ts";
import { createCards } from "./core/cards/cards.ts";
import { cardRoutes } from "./core/cards/routes.ts";
import { openConversations } from "./core/conversations/conversations.ts";
import { createProjects } from "./core/projects/projects.ts";
import { projectRoutes } from "./core/projects/routes.ts";
import { createTrustedProjects } from "./core/projects/trusted-projects.ts";
import { createPush } from "./core/push/push.ts";
import { createLive } from "./core/sync/live.ts";
import { createPresence } from "./core/sync/presence.ts";
import { agentUpkeepRoutes } from "./features/agent-upkeep/agent-upkeep.ts";
import { createCheckpoints } from "./features/checkpoints/checkpoints.ts";
import { createErasure } from "./features/erasure/erasure.ts";
import { exportRoutes } from "./features/export/export.ts";
import { createGuarded } from "./features/guarded/guarded.ts";
import { createHandover } from "./features/handover/handover.ts";
import { createHosting } from "./features/hosting/hosting.ts";
import { createJobs } from "./features/jobs/jobs.ts";
import { jobRoutes } from "./features/jobs/routes.ts";
import { newProjectRoutes } from "./features/new-project/new-project.ts";
import { createPeers } from "./features/peers/peers.ts";
import { createPreviews } from "./features/previews/previews.ts";
import { beginRestore } from "./features/restore/restore.ts";
import { createReview } from "./features/review/review.ts";
import { createSchedules } from "./features/schedules/schedules.ts";
import { settingsRoutes } from "./features/settings/routes.ts";
import { createShipping } from "./features/shipping/shipping.ts";
import { createStarting } from "./features/starting/starting.ts";
import { createStorage } from "./features/storage/storage.ts";
import { createTeamwork } from "./features/teamwork/teamwork.ts";
import { createWorkspace } from "./features/workspace/workspace.ts";
import { createWorktrees } from "./features/worktrees/worktrees.ts";
import { createCredentials } from "./platform/auth/credentials.ts";
import { createDeviceCookie } from "./platform/auth/device-cookie.ts";
import { createIdentify } from "./platform/auth/identify.ts";
import { appOrigin } from "./platform/auth/origins.ts";
import { authRoutes } from "./platform/auth/routes.ts";
import { newSecret } from "./platform/auth/secrets.ts";
import { createSignInLinks } from "./platform/auth/sign-in-links.ts";
import { removeOtherBuilds } from "./platform/build/builds.ts";
import { webRoutes } from "./platform/build/serve-app.ts";
import { listening, openConfig } from "./platform/config/config-file.ts";
import type { Home } from "./platform/config/home.ts";
import { log } from "./platform/config/log.ts";
import type { Config } from "./platform/config/schema.ts";
import { createHttpServer } from "./platform/http/server.ts";
import { refreshOwnersEnvironment, stopLoginShell, useLoginShell } from "./platform/processes/login-shell.ts";
import { bootId } from "./platform/processes/process-table.ts";
import { createLoginShell } from "./platform/processes/shell-profile.ts";
import { lockHome, openDatabase } from "./platform/store/database.ts";
import { openDiskReserve } from "./platform/store/disk-reserve.ts";
import { createEventLog } from "./platform/store/event-log.ts";
import { releaseMemoryWhenQuiet } from "./platform/store/idle-memory.ts";
import { createStore } from "./platform/store/store.ts";
import { createAlarms } from "./platform/store/time.ts";

/** The type of every route. The app and the command line call them through Eden. */
export type Api = Relay["api"];

export type Relay = Awaited<ReturnType<typeof startRelay>>;

/** `build` is the folder that holds the app. `onStopRequest` is called when `beckon stop` asks. */
export async function startRelay(
  home: Home,
  build: string,
  onStopRequest: (all: boolean) => void,
  isService = false,
) {
  const reserve = openDiskReserve(home.database);
  // Even taking the lock needs room.
  reserve.releaseIfFull();
  const lock = lockHome(home.lock);
  if (!lock) {
    const remedy = "Stop it with `beckon stop`, or set another BECKON_HOME.";
    throw new Refusal("conflict", `Another relay is already running on ${home.root}. ${remedy}`);
  }
  removeOtherBuilds(build);

  // Platform
  const config = openConfig(home.config);
  for (const key of config.unknownKeys()) log(`${home.config}: "${key}" is not a setting, and is ignored.`);
  const { host, port } = listening(config.current());
  const settings = (): Config => ({ ...config.current(), host });
  const store = createStore(openDatabase(home.database));
  const restore = await beginRestore(home, store);
  const events = createEventLog(store);
  const now = Date.now;
  const alarms = createAlarms(now);
  const relayId = store.constant("relay_id", () => newSecret(6));
  const credentials = createCredentials(store, events);
  const cookie = createDeviceCookie(relayId, () => settings().publicUrl);
  const links = createSignInLinks(store);
  const http = createHttpServer({
    host,
    port,
    controlSocket: home.controlSocket,
    identify: createIdentify({ credentials, cookie, config: settings }),
    makeRoom: reserve.releaseIfFull,
    trustedProxies: () => settings().trustedProxies,
  });
  const origin = (): string => appOrigin(settings(), http.port());
  const platform = {
    home,
    build,
    reserve,
    config,
    store,
    events,
    alarms,
    now,
    relayId,
    credentials,
    cookie,
    links,
    port: http.port,
    origin,
  };

  // Agents
  const providers = createProviders({
    home,
    config,
    onChange: () => events.announce({ type: "changed", topic: "providers" }),
  });
  const supervisor = createSupervisor(platform);

  // Core
  const projects = createProjects(store, events);
  const trustedProjects = createTrustedProjects(store, events);
  const cards = createCards({ ...platform, timeoutSeconds: () => settings().cardTimeoutSeconds });
  const { conversations, ...engine } = openConversations({
    ...platform,
    config: settings,
    controlSocket: home.controlSocket,
    providers,
    supervisor,
    projects,
    trustedProjects,
    cards,
  });
  const approvals = createApprovals({ ...platform, cards, conversations, projects, trustedProjects });
  const mcp = createMcp({
    store,
    events,
    wrap: engine.excusingSilence,
    withdraw: conversations.withdrawCard,
  });
  conversations.on.callDelivered(mcp.delivered);
  mcp.offer(createAskUser({ cards, conversations }));
  const presence = createPresence();
  const live = createLive({
    ...platform,
    // A power cut can lose the last unsynced events, and their numbers would then be used again.
    logId: `${relayId}.${bootId().slice(0, 8)}`,
    presence,
    overview: () => ({ ...conversations.read.firstPage(), cards: cards.listOpen() }),
    machines: (): Machines | undefined => peers.machines.shown(),
    opening: conversations.read.opening,
  });
  const push = createPush({
    ...platform,
    config: settings,
    presence,
    conversations,
    openCards: (): number => cards.countOpen() + peers.machines.countOpenCards(),
  });
  const core = { ...platform, providers, supervisor, projects, cards, conversations, approvals, mcp };

  // Features
  const { jobs, ...jobRunner } = createJobs(core);
  const checkpoints = createCheckpoints({ ...core, isSettingUp: (id): boolean => worktrees.isSettingUp(id) });
  const worktrees = createWorktrees({ ...core, jobs, checkpoints });
  const review = createReview({
    ...core,
    jobs,
    baseOf: worktrees.baseOf,
    changesOfTurn: checkpoints.changesOfTurn,
  });
  const workspace = createWorkspace({ ...core, announceNextChange: review.announceNextChange });
  const shipping = createShipping({
    ...core,
    jobs,
    baseOf: worktrees.baseOf,
    uncommittedIn: review.uncommittedIn,
  });
  const previews = createPreviews(core);
  const peers = createPeers({ ...core, pushes: push.passing });
  const schedules = createSchedules({
    ...core,
    jobs,
    checkBase: worktrees.checkBase,
    pushFailure: push.failure,
  });
  presence.onTimeZone.add(schedules.noteTimeZone);
  const teamwork = createTeamwork({ ...core, peers, schedules, jobs, sourceOf: worktrees.sourceOf });
  const guarded = await createGuarded(core);
  const hosting = createHosting({ ...core, previews });
  const handover = createHandover(core);
  const starting = createStarting(core);
  const erasure = createErasure(core);
  const storage = createStorage(core);
  const restoreReport = restore.settle(core);

  const working = (): WorkingAgent[] =>
    conversations.read
      .active()
      .flatMap(({ turn, title, state }) =>
        turn ? { title, state: state === "waiting" ? state : "working" } : [],
      );
  // As after loading: what follows is built in the room that the garbage leaves, and not in new pages.
  Bun.gc(false);
  const api = http.app
    .use(settingsRoutes({ ...core, working, stopSoon: (all) => setTimeout(onStopRequest, 0, all) }))
    .use(
      authRoutes({
        ...core,
        attach: conversations.attach,
        conversationAbove: handover.conversationAbove,
        snapshot: live.snapshot,
      }),
    )
    .use(providers.routes)
    .use(engine.routes)
    .use(cardRoutes(cards))
    .use(approvals.routes)
    .use(projectRoutes(core))
    .use(trustedProjects.routes)
    .use(mcp.routes)
    .use(live.routes)
    .use(push.routes)
    .use(jobRoutes({ ...core, jobs, isSettingUp: worktrees.isSettingUp }))
    .use(worktrees.routes)
    .use(agentUpkeepRoutes({ ...core, jobs }))
    .use(newProjectRoutes({ ...core, jobs }))
    .use(starting.routes)
    .use(checkpoints.routes)
    .use(review.routes)
    .use(workspace.routes)
    .use(shipping.routes)
    .use(previews.routes)
    .use(peers.routes)
    .use(teamwork.routes)
    .use(schedules.routes)
    .use(guarded.routes)
    .use(hosting.routes)
    .use(handover.routes)
    .use(storage.routes)
    .use(exportRoutes(core))
    .use(await webRoutes(build));
  http.listen();

  if (isService && process.env.BECKON_LOGIN_SHELL !== "off") useLoginShell(createLoginShell(home));
  let isStopping = false;
  // A schedule that is due at boot would miss its run if its agent were not found yet.
  void refreshOwnersEnvironment().then(() => isStopping || schedules.start());

  supervisor.recover();
  cards.expireOverdue();
  previews.start();
  jobRunner.start();
  worktrees.start();
  checkpoints.start();
  engine.recover();
  for (const part of [push, peers, teamwork, review, shipping, handover, starting, hosting, erasure, storage])
    part.start();
  const stopReleasing = releaseMemoryWhenQuiet(store, events, () => cards.countOpen() > 0);

  return {
    api,
    /** Where it listens. */
    address: appOrigin({ ...settings(), publicUrl: undefined }, http.port()),
    /** Where the owner opens the app. */
    origin: origin(),
    /** What it did about a restored database. Empty at any other start. */
    restoreReport,
    /** Undefined once a device has signed in. */
    firstLink: (): SignInLink | undefined =>
      credentials.list("device").length === 0 ? links.create(origin()) : undefined,
    working,
    /** Workers and jobs live on, unless `all`. */
    async stop(all: boolean): Promise<void> {
      isStopping = true;
      stopReleasing();
      stopLoginShell();
      reserve.releaseIfFull();
      engine.close(all);
      peers.stop();
      teamwork.stop();
      worktrees.stop();
      review.stop();
      shipping.stop();
      await Promise.all([supervisor.release(), jobRunner.close(all)]);
      // An alarm that rang while the rest stops could open again what a part has just closed.
      alarms.clearAll();
      await Promise.all(
        [http, previews, push, guarded, hosting, handover, starting].map((part) => part.stop()),
      );
      erasure.finish();
      store.close();
      lock[Symbol.dispose]();
    },
  };
}
