// Checks the model, group, provider and folder that an agent names, so that a mistake is refused before any card.
import { isAbsolute, resolve } from "node:path";
import { resolveFolder } from "../../../platform/files/folders.ts";
import type { ActionContext } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure, type FailureCode } from "../failure.ts";

interface Named {
  id: string;
  label?: string;
}

/** A provider's models are known only once it has run. Until then any name passes, and a wrong one fails the turn. */
export function checkModel(
  { conversations }: TeamworkDeps,
  provider: string,
  input: { model?: string; effort?: string },
): { model?: string; effort?: string } {
  const { models, efforts } = conversations.read.providerFacts(provider);
  return {
    model: input.model && models?.length ? pick("model", input.model, models, "UNKNOWN_MODEL") : input.model,
    effort:
      input.effort && efforts?.length ? pick("effort", input.effort, efforts, "INVALID_INPUT") : input.effort,
  };
}

export function checkGroup({ conversations }: TeamworkDeps, group: string): string {
  return pick(
    "group",
    group,
    conversations.read.groups().map((id) => ({ id })),
    "UNKNOWN_GROUP",
  );
}

export function checkProvider({ providers }: TeamworkDeps, typed: string): string {
  const provider = pick(
    "provider",
    typed,
    providers.ids().map((id) => ({ id })),
    "PROVIDER_UNAVAILABLE",
  );
  providers.launch(provider);
  return provider;
}

/** On the caller's own relay, a relative path is resolved from the caller's folder. */
export function checkCwd(
  { providers }: TeamworkDeps,
  provider: string,
  typed: string,
  { peer, sender }: ActionContext,
): string {
  const isRelative = !peer && !isAbsolute(typed) && !typed.startsWith("~");
  const asFolder = (path: string): string => resolveFolder(isRelative ? resolve(sender.cwd, path) : path);
  return providers.resolveCwd(provider, typed, asFolder);
}

function pick(parameter: string, typed: string, known: Named[], code: FailureCode): string {
  const isMeant = (name: string | undefined): boolean => name?.toLowerCase() === typed.toLowerCase();
  const found =
    known.find(({ id }) => id === typed) ?? known.find(({ id, label }) => isMeant(id) || isMeant(label));
  if (found) return found.id;
  const suggestions = nearest(
    typed,
    known.map(({ id }) => id),
  );
  const remedy = suggestions.length > 0 ? `Nearest: ${suggestions.join(", ")}.` : "That relay has none yet.";
  throw new Failure(code, `${parameter}: there is no "${typed}". ${remedy}`, { suggestions });
}

/** The names that are most like a mistyped one, the likeliest first. */
function nearest(typed: string, names: string[], most = 5): string[] {
  const wanted = pairsIn(typed);
  const likeness = (name: string): number => {
    const pairs = pairsIn(name);
    return pairs.intersection(wanted).size / pairs.union(wanted).size;
  };
  return names.toSorted((a, b) => likeness(b) - likeness(a)).slice(0, most);
}

function pairsIn(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}
