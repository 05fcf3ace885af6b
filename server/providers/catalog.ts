import { acp } from "./acp/dialect.ts";
import type { Profile } from "./profile.ts";
import { claude } from "./profiles/claude.ts";
import { demo } from "./profiles/demo.ts";

/** In the order that people see them. */
export const builtInProfiles: Profile[] = [claude, demo];

/** An id that is not built in names an ACP agent from config.json. */
export function profileOf(id: string): Profile {
  const builtIn = builtInProfiles.find((profile) => profile.id === id);
  return builtIn ?? { id, label: id, description: "An ACP agent from config.json.", start: acp({}) };
}
