export interface Settings {
  name: string;
  cardTimeoutSeconds: number;
  /** Whether the agents that Beckon starts get its tools. */
  relayTools: boolean;
  /** Whether agents may start conversations. */
  agentSessions: boolean;
  /** Whether the host is kept from idle sleep while an agent works or waits. */
  keepAwake: boolean;
}

export interface WorkingAgent {
  title: string;
  state: "working" | "waiting";
}

export interface SettingsApi {
  "GET /api/health": { answer: { ok: true; version: string } };
  "GET /api/settings": { answer: Settings };
  "PATCH /api/settings": { body: Partial<Settings>; answer: Settings };
  /** Only on the control socket. Stops the relay, and with `all` its agents too. */
  "POST /api/shutdown": { body: { all: boolean }; answer: { pid: number; working: WorkingAgent[] } };
}
