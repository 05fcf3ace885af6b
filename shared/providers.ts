export interface ProviderStatus {
  id: string;
  label: string;
  description: string;
  state: "ready" | "not_installed" | "installing" | "signed_out" | "broken";
  /** What is wrong and how to mend it, unless it is ready. */
  remedy?: string;
  /** The version that Beckon can install, if it can. */
  installable?: string;
  /** While installing: the latest line of progress. */
  progress?: string;
}

export interface ProvidersApi {
  "GET /api/providers": { answer: { providers: ProviderStatus[] } };
  /** Answers at once. Each step of progress is announced as a `changed` event with the topic `providers`. */
  "POST /api/providers/:id/install": { answer: ProviderStatus };
}
