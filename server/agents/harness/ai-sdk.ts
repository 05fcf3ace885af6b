// The AI SDK takes 22 MB, so it is installed on request, like any agent, and loaded from that folder.
// Import only types from its packages: they are devDependencies, which an installed Beckon does not have.
import type * as Anthropic from "@ai-sdk/anthropic";
import type * as OpenAiCompatible from "@ai-sdk/openai-compatible";
import type * as Ai from "ai";

function load<Library>(name: string): Promise<Library> {
  const modules = process.env.HARNESS_MODULES;
  if (!modules) {
    throw new Error(
      'Remove "providers.harness.command" from config.json, and run: beckon agents install harness',
    );
  }
  return import(Bun.resolveSync(name, modules));
}

export const ai = await load<typeof Ai>("ai");
export const { createAnthropic } = await load<typeof Anthropic>("@ai-sdk/anthropic");
export const { createOpenAICompatible } = await load<typeof OpenAiCompatible>("@ai-sdk/openai-compatible");
