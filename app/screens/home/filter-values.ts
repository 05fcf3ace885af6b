import { awakeRelays, latestFirst } from "../../relay/relays.ts";
import { together, useResources } from "../../ui/resource.tsx";

/** Each relay's folders and groups, and those that this device knows, which is all that it has offline. */
export function useFilterValues(): { folders: string[]; groups: string[] } {
  const fetched = together(useResources(awakeRelays.value, (relay) => relay.call("GET /api/filters")));
  const known = latestFirst.value;
  const distinct = (name: "folders" | "groups", more: string[]): string[] => [
    ...new Set([...(fetched.value ?? []).flatMap((values) => values[name]), ...more]),
  ];
  return {
    folders: distinct(
      "folders",
      known.map(({ sourceCwd, cwd }) => sourceCwd ?? cwd),
    ),
    groups: distinct(
      "groups",
      known.flatMap(({ group }) => group ?? []),
    ),
  };
}
