/** The keys of config.json that `relay_tool` reads. */
export const teamworkKeys = {};
