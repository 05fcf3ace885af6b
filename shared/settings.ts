export interface Settings {
  name: string;
  cardTimeoutSeconds: number;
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
