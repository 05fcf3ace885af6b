/** The `reason` of an undeliverable answer that the agent was handed, and may have acted on. */
export const MAY_BE_UNREAD = "The agent ended as it was given this, and may not have read it.";
