export const pushTopics = ["questions", "plans", "finished", "failed"] as const;
export type PushTopic = (typeof pushTopics)[number];

export interface PushPreferences {
  /** `questions` covers approvals too. */
  topics: PushTopic[];
  hideText: boolean;
}

export interface PushStatus {
  /** The relay's VAPID key, in base64url. */
  publicKey: string;
  /** This device's, if it has opted in. */
  subscription?: PushPreferences & { endpoint: string };
}

export interface PushApi {
  "GET /api/push": { answer: PushStatus };
}
