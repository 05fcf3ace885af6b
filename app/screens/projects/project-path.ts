import type { Relay } from "../../relay/relay.ts";

/** The address of the screen for the project that holds this folder. */
export function projectPath(relay: Relay, folder: string): string {
  return relay.link(`/project?folder=${encodeURIComponent(folder)}`);
}
