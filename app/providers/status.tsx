import type { VNode } from "preact";
import type { ProviderStatus } from "../../shared/providers.ts";
import { call } from "../sync/session.ts";
import { Problem, Waiting } from "../ui/feedback.tsx";
import { type Resource, useResource } from "../ui/resource.tsx";
import { useAction } from "../ui/use-action.ts";

export const stateWords: Record<ProviderStatus["state"], string> = {
  ready: "Ready",
  not_installed: "Not installed",
  installing: "Installing",
  signed_out: "Not signed in",
  broken: "Not working",
};

export function useProviders(): Resource<ProviderStatus[]> {
  return useResource(async () => (await call("GET /api/providers")).providers, { topic: "providers" });
}

/** What is wrong with a provider and how to mend it, with a button where Beckon can. */
export function Remedy({ provider }: { provider: ProviderStatus }): VNode | null {
  const { run, busy, problem } = useAction();
  const { id, label, state, remedy, installable, progress } = provider;
  if (state === "ready") return null;
  if (state === "installing") return <Waiting>{progress ?? "Installing…"}</Waiting>;
  const install = (): Promise<unknown> => call("POST /api/providers/:id/install", { params: { id } });
  return (
    <div class="stack remedy">
      {remedy && !(installable && state === "not_installed") && <p class="as-typed">{remedy}</p>}
      <Problem>{problem}</Problem>
      {installable && state !== "signed_out" && (
        <button type="button" class="button tinted" disabled={busy} onClick={() => run(install)}>
          Install {label}
        </button>
      )}
    </div>
  );
}
