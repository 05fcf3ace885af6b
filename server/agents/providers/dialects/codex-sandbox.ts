// Codex's sandbox: a permission profile that hides Beckon's home, on top of what the owner's own profile denies.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isInside } from "../../../platform/files/confine.ts";
import { readText } from "../../../platform/files/text-file.ts";
import type { DriverOptions, HiddenHome } from "../driver.ts";
import { withAncestors } from "../folder-settings.ts";
import { codexFolder } from "../folder-trust.ts";

const PROFILE = "beckon";
/** These may not exist yet when Codex starts. */
const MADE_LATER = ["backups", "config.json", "logs", "providers"];

const choiceSchema = z.object({ default_permissions: z.string().optional() });

export function sandboxConfig(options: DriverOptions, home: HiddenHome): Record<string, unknown> {
  // Codex cannot reopen a folder inside a denied one, and it needs its own program and what the owner attaches.
  const needed = [home.agents, options.attachments ?? home.agents];
  const hidden = [...new Set([...readdirSync(home.root), ...MADE_LATER])]
    .map((name) => join(home.root, name))
    .filter((path) => !needed.some((each) => isInside(path, each)));
  const filesystem = Object.fromEntries([...hidden, home.sockets].map((path) => [path, "deny"]));
  return {
    default_permissions: PROFILE,
    permissions: { [PROFILE]: { extends: ownersProfile(options), filesystem } },
    // Where a profile denies anything, even an approved command has no network unless it asks in this way.
    features: { exec_permission_approvals: true },
    suppress_unstable_features_warning: true,
  };
}

/** The built-in profiles deny nothing, and the mode decides on the rest. */
function ownersProfile({ launch: { env }, cwd }: DriverOptions): string {
  const folders = withAncestors(cwd).map((folder) => join(folder, ".codex"));
  const files = [...folders, codexFolder(env)].map((each) => join(each, "config.toml"));
  const layers = [
    JSON.parse(env.CODEX_CONFIG || "{}"),
    ...files.map((file) => Bun.TOML.parse(readText(file))),
  ];
  const name = layers.map((layer) => choiceSchema.parse(layer).default_permissions).find(Boolean);
  return name && !name.startsWith(":") ? name : ":workspace";
}
