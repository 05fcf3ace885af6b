import { acp } from "../acp/dialect.ts";
import { cursorTrust } from "../folder-trust.ts";
import { apiKey, type Profile } from "../profile.ts";

export const cursor: Profile = {
  id: "cursor",
  label: "Cursor",
  description: "Cursor's command-line agent, with the login that you have on this machine or an API key.",
  // Cursor installs itself under two names. The other, `agent`, is one that other programs take too.
  command: ["cursor-agent", "acp"],
  installHint: "Install Cursor's CLI on the relay's machine: see https://cursor.com/cli",
  fields: [apiKey("CURSOR_API_KEY")],
  env: () => ({ NO_OPEN_BROWSER: "1" }),
  login: {
    variables: ["CURSOR_API_KEY"],
    isInconclusive: true,
    remedy: "Run `agent login` on the relay's machine, or enter an API key in Settings.",
  },
  folderTrust: cursorTrust,
  start: acp(async () => (await import("../dialects/cursor.ts")).createDialect()),
};
