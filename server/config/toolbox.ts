/** The keys of config.json that guarded conversations read. */
export const toolboxKeys = {};
