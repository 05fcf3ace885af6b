// Keeps one long poll open to each peer that this relay can reach.
import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../../shared/backoff.ts";
import { log, logged } from "../../platform/config/log.ts";
import type { Store } from "../../platform/store/store.ts";
import { PeerFailure } from "./client.ts";
import type { DeviceGrants } from "./device-grants.ts";
import type { MachineReports } from "./machines.ts";
import type { PeerPushes } from "./peer-pushes.ts";
import type { PeerRow, PeerTable } from "./peer-table.ts";
import { LONGEST_HOLD_MS } from "./reporting.ts";

interface FollowingOptions {
  store: Store;
  table: PeerTable;
  grants: DeviceGrants;
  machines: MachineReports;
  peerPushes: PeerPushes;
  relayId: string;
  changed(): void;
  remove(peer: PeerRow): void;
}

interface Follower {
  /** The address and keys that it polls with. It is replaced when they change. */
  access: string;
  ended: AbortController;
  /** Aborted, and replaced, whenever the peer is found asleep. */
  awake: AbortController;
  /** Cuts a held poll or a pause short. Missing during a poll that the peer answers at once. */
  waiting?: AbortController;
  /** Resolves when the next poll has had its result. */
  heard: PromiseWithResolvers<void>;
}

const retryDelay = backoff(250, 4000);
/** Between polls, so that a peer which never holds one cannot keep this relay busy. */
const PAUSE_MS = 50;

export function createFollowing(options: FollowingOptions) {
  const { store, table, grants, machines, peerPushes } = options;
  const followers = new Map<string, Follower>();
  let isStopped = false;

  async function follow(peer: PeerRow, follower: Follower): Promise<void> {
    const { askForReport, isUnpaired } = await import("./ask-for-report.ts");
    const ended = follower.ended.signal;
    /** Of the last report. Without it the peer answers at once, as it should after any doubt. */
    let digest: string | undefined;
    let failures = 0;

    function interruptible(): AbortSignal {
      follower.waiting = new AbortController();
      return AbortSignal.any([ended, follower.waiting.signal]);
    }

    /** Returns how long to pause before the next poll. */
    async function poll(signal: AbortSignal): Promise<number> {
      const devicesKey = grants.keyThere(peer.id);
      const named = { ...peer, name: table.find(peer.id)?.name ?? peer.name };
      const request = { digest, devicesKey, taken: peerPushes.lastTaken(peer.id) };
      const { report, ...answer } = await askForReport(named, request, signal);
      ended.throwIfAborted();
      const isRevoked = devicesKey !== undefined && answer.devices === false;
      store.commit(
        () => {
          machines.save(peer.id, report);
          if (isRevoked) {
            grants.setThere(peer.id, undefined);
            options.changed();
          } else if (devicesKey) peerPushes.take(named, answer.pushes);
        },
        isRevoked || answer.pushes.length > 0 ? "synced" : "lazy",
      );
      digest = answer.digest;
      failures = 0;
      // A relay from before `/peer/follow` cannot hold a poll.
      return digest ? PAUSE_MS : LONGEST_HOLD_MS;
    }

    async function noteFailure(error: unknown): Promise<void> {
      if (!(error instanceof PeerFailure)) throw error;
      const isOver = error.kind === "unauthorized" && (await isUnpaired(peer, options.relayId, ended));
      ended.throwIfAborted();
      if (isOver) return options.remove(table.find(peer.id) ?? peer);
      const last = machines.reportOf(peer.id);
      const health = { ...last?.health, online: false, problem: error.message };
      follower.awake.abort();
      follower.awake = new AbortController();
      machines.save(peer.id, { cards: [], openCards: 0, ...last, health });
    }

    while (!ended.aborted) {
      const isHeld = digest !== undefined;
      follower.waiting = undefined;
      let pauseMs: number;
      try {
        pauseMs = await poll(isHeld ? interruptible() : ended);
      } catch (error) {
        digest = undefined;
        // A held poll also ends when a proxy or a change of network drops it, so only a fresh one proves anything.
        if (isHeld || ended.aborted) continue;
        await noteFailure(error).catch(
          (fault: unknown) => ended.aborted || log("Could not follow a relay, and will try again", fault),
        );
        pauseMs = retryDelay(failures++);
      }
      follower.heard.resolve();
      follower.heard = Promise.withResolvers();
      await sleep(pauseMs, undefined, { signal: interruptible() }).catch(() => {
        digest = undefined;
      });
    }
  }

  function end(peerId: string): void {
    const follower = followers.get(peerId);
    followers.delete(peerId);
    follower?.ended.abort();
    follower?.heard.resolve();
  }

  const accessTo = ({ id, url, key }: PeerRow): string => JSON.stringify([url, key, grants.keyThere(id)]);

  return {
    /** Starts and stops polls to match the stored peers. */
    sync: logged("following the paired relays", (): void => {
      const peers = isStopped ? [] : table.reachable();
      for (const [id, { access }] of followers) {
        if (!peers.some((peer) => peer.id === id && accessTo(peer) === access)) end(id);
      }
      for (const peer of peers.filter(({ id }) => !followers.has(id))) {
        const follower: Follower = {
          access: accessTo(peer),
          ended: new AbortController(),
          awake: new AbortController(),
          heard: Promise.withResolvers(),
        };
        followers.set(peer.id, follower);
        follow(peer, follower).catch((error: unknown) => log("Stopped following a relay", error));
      }
    }),
    /** Resolves when the peer has answered, or has failed to. */
    async askNow(peerId: string): Promise<void> {
      const follower = followers.get(peerId);
      follower?.waiting?.abort();
      await follower?.heard.promise;
    },
    /** Aborts when the peer is next found asleep, or when the keys to it change. */
    whileReachable(peerId: string): AbortSignal {
      const follower = followers.get(peerId);
      return follower ? AbortSignal.any([follower.ended.signal, follower.awake.signal]) : AbortSignal.abort();
    },
    stop(): void {
      isStopped = true;
      for (const id of followers.keys()) end(id);
    },
  };
}
