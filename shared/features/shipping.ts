export const gitActions = ["commit", "push", "update", "pull_request", "merge"] as const;
export type GitAction = (typeof gitActions)[number];
