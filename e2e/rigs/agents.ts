// The real agents, installed once by the product's own installer and pointed at the scripted model.
import { join } from "node:path";
import type { ProviderConfig } from "../../server/config/schema.ts";
import { PACKAGE_ROOT } from "../../server/config/version.ts";
import { builtInProfiles } from "../../server/providers/catalog.ts";
import { installedModules, installPackage } from "../../server/providers/install.ts";

/** What `startRelay` takes as `agents`. */
export const AGENTS_FOLDER = join(PACKAGE_ROOT, ".cache", "agents");

export const DUMMY_KEY = "dummy-key-for-the-scripted-model";

export async function installAgents(): Promise<void> {
  for (const profile of builtInProfiles) {
    if (profile.package) await installPackage(AGENTS_FOLDER, profile.package, console.log);
  }
}

export const CLAUDE_OFFLINE = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1" };

const pointers: Record<string, (modelUrl: string) => ProviderConfig> = {
  claude: (url) => ({ env: { ...CLAUDE_OFFLINE, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: DUMMY_KEY } }),
};

/** Options for `startRelay`, as in `startRelay(withAgents(model.url, "claude"))`. */
export function withAgents(
  modelUrl: string,
  ...ids: string[]
): { agents: string; config: { providers: Record<string, ProviderConfig> } } {
  const providers = Object.fromEntries(ids.map((id) => [id, pointAt(modelUrl, id)]));
  return { agents: AGENTS_FOLDER, config: { providers } };
}

function pointAt(modelUrl: string, id: string): ProviderConfig {
  const point = pointers[id];
  if (!point) throw new Error(`Nothing here points ${id} at the scripted model.`);
  const needed = builtInProfiles.find((profile) => profile.id === id)?.package;
  if (needed && !installedModules(AGENTS_FOLDER, needed)) {
    throw new Error(`${needed.name} is not installed. Run: bun e2e/rigs/prepare.ts`);
  }
  return point(modelUrl);
}
