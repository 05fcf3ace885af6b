export type HandoverApi = Record<never, never>;
