import { join } from "node:path";
import type { StartDriver } from "../driver.ts";
import { type AgentPackage, apiKey, endpoint, PLATFORM, type Profile } from "../profile.ts";

const sdk: AgentPackage = {
  name: "@github/copilot-sdk",
  version: "1.0.15",
  library: "dist/index.js",
  command: (modules) => [join(modules, `${sdk.name}-${PLATFORM}`, "prebuilds", PLATFORM, "copilot-runtime")],
};

const start: StartDriver = async (options) => {
  const { startCopilotDriver } = await import("../copilot/driver.ts");
  return startCopilotDriver(options);
};

export const copilot: Profile = {
  id: "copilot",
  label: "Copilot",
  description: "GitHub Copilot, with the login that you have on this machine or a token.",
  package: sdk,
  fields: [{ name: "token", label: "GitHub token", kind: "key", variable: "COPILOT_GITHUB_TOKEN" }],
  login: { remedy: "Run `copilot login` on the relay's machine, or enter a GitHub token in Settings." },
  guardable: true,
  start,
};

export const openai: Profile = {
  id: "openai",
  label: "OpenAI-compatible",
  description:
    "Copilot's engine on any OpenAI-compatible endpoint, with your key. It needs no GitHub account.",
  package: sdk,
  fields: [
    apiKey("OPENAI_API_KEY", { required: true }),
    endpoint("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    { name: "model", label: "Model", kind: "text", variable: "OPENAI_MODEL", fallback: "gpt-5.4" },
  ],
  env: ({ env, folder }) => ({
    COPILOT_PROVIDER_API_KEY: env.OPENAI_API_KEY ?? "",
    COPILOT_PROVIDER_BASE_URL: env.OPENAI_BASE_URL ?? "",
    COPILOT_MODEL: env.OPENAI_MODEL ?? "",
    // Offline and in a folder of its own, it neither contacts GitHub nor sees the person's login.
    COPILOT_OFFLINE: "true",
    COPILOT_HOME: join(folder, "copilot"),
  }),
  login: { remedy: "Check its API key and endpoint in Settings." },
  guardable: true,
  start,
};
