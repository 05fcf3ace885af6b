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
