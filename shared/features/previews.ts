export const LABEL_CHARACTERS = 120;

/** Who can open a link. None needs a sign-in. */
export type Reach = "machine" | "tailnet" | "anyone";

export const reachInWords: Record<Reach, string> = {
  machine: "Opens only on the relay's machine",
  tailnet: "Anyone on your tailnet who has the link can open it",
  anyone: "Anyone who has the link can open it",
};

/** A local port, or the real path of a folder. */
export type PreviewTarget = { port: number; dir?: undefined } | { dir: string; port?: undefined };

export type Preview = PreviewTarget & {
  id: string;
  conversationId: string;
  label: string;
  token: string;
  /** Missing while the lane is off, or has no origin to spare. A path may be added to `url`. */
  link?: { url: string; reach: Reach };
  /** Whether the port answers, or the folder exists. */
  online: boolean;
  createdAt: string;
  expiresAt?: string;
};

/** Exactly one of `port` and `dir` is needed. */
export interface PreviewRequest {
  port?: number;
  /** Absolute, or relative to the conversation's folder. */
  dir?: string;
  /** Only to be refused unless it is loopback. */
  host?: string;
  label?: string;
  expiresInSeconds?: number;
}

export interface LaneSettings {
  enabled: boolean;
  host: string;
  port: number;
  /** One wildcard, or the origins that previews borrow. Empty means `http://*.localhost:<port>`. */
  publicUrl: string[];
  /** Tailscale Funnel carries the lane, so a `ts.net` link is open to the internet. */
  funnel: boolean;
}

export type LaneStatus =
  | { running: true; port: number; origins: string[]; reach: Reach }
  /** `problem` names the cause and the remedy. */
  | { running: false; problem: string };

export interface LaneReport {
  settings: LaneSettings;
  status: LaneStatus;
}

export function targetInWords(target: PreviewTarget): string {
  return target.dir ?? `localhost:${target.port}`;
}
