export type ToolboxApi = Record<never, never>;
