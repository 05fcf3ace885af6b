export type HostingApi = Record<never, never>;
