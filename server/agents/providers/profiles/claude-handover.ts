import { acpArchive } from "../acp/dialect.ts";
import type { Profile } from "../profile.ts";

/** Reading a history opens it, which must start no hook and no MCP server. */
const READING = { strictMcpConfig: true, settingSources: [], settings: { disableAllHooks: true } };

export const claudeHandover: Pick<Profile, "archive" | "terminal"> = {
  archive: acpArchive(() => ({ meta: { claudeCode: { options: READING } } })),
  terminal: ({ command }, sessionId) => [...command, "--cli", "--resume", sessionId],
};
