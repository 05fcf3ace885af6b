// Which conversations are guarded, and how their agents are started.

import { DEFAULT_LOOP } from "../../../shared/features/guarded.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { builtInProfiles, profileOf } from "../../agents/providers/catalog.ts";
import type { Guard } from "../../core/conversations/conversations.ts";
import { missingProgram } from "./availability.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { modelOf, whitelists } from "./definitions/loop-file.ts";
import type { McpServers } from "./mcp-servers/servers.ts";

/** The harness has no tools of its own, so it is of no use unguarded. */
export const ALWAYS_GUARDED = ["harness"];

const GROUND_RULES =
  "You have no shell, only the tools on offer. Paths count from the project's root. Some calls wait for the " +
  "owner's approval on their phone: make the call, and do not ask first. If one is denied or refused, do not " +
  "look for another way to the same end. If the project has an AGENTS.md, read it before you work.";

/** Undefined if the provider's agent can be guarded. */
export function whyUnguardable(provider: string, label: string): string | undefined {
  if (profileOf(provider).guardable) return undefined;
  const able = builtInProfiles.filter(({ guardable }) => guardable).map((profile) => profile.label);
  return `${label} cannot be guarded, because Beckon cannot turn its own tools off. Use ${able.join(", ")}.`;
}

export function createGuard(
  catalog: Catalog,
  servers: McpServers,
  labelOf: (provider: string) => string,
): Guard {
  return {
    loopFor({ provider, guarded, loop }) {
      const isAlways = ALWAYS_GUARDED.includes(provider);
      if (guarded === false && isAlways) {
        throw new Refusal("invalid_input", `${labelOf(provider)} is always guarded. Leave "guarded" out.`);
      }
      if (guarded === false && loop) {
        throw new Refusal(
          "invalid_input",
          'Only a guarded conversation has a loop. Set "guarded", or leave "loop" out.',
        );
      }
      if (!(guarded || loop || isAlways)) return undefined;
      const obstacle = whyUnguardable(provider, labelOf(provider));
      if (obstacle) throw new Refusal("invalid_input", obstacle);
      return catalog.loop(loop ?? DEFAULT_LOOP).name;
    },
    confine(launch, name) {
      const loop = catalog.loop(name);
      const model = modelOf(loop, launch.provider);
      // Try again at each turn to reach a server that was down.
      if (servers.problems().size > 0) void servers.discover(true);
      const installed = catalog
        .tools()
        .flatMap(({ value }) => (value && !missingProgram(value) ? value : []));
      const offered = [...installed, ...servers.tools()].filter((tool) => whitelists(loop, tool.name));
      // Copilot lists its tools only at its start. This hash changes the launch when the tools change, so the
      // next turn gets a new worker.
      const BECKON_TOOL_SET = Bun.SHA256.hash(offered.map(({ hash }) => hash).join(), "hex");
      return {
        ...launch,
        env: { ...launch.env, BECKON_TOOL_SET, ...(model && { BECKON_LOOP_MODEL: model }) },
        guard: { instructions: `${loop.prompt}\n\n${GROUND_RULES}` },
      };
    },
  };
}
