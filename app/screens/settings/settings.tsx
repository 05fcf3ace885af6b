import type { FunctionComponent, VNode } from "preact";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { machineName, relays } from "../../relay/relays.ts";
import { LazyIcon } from "../../ui/lazy-icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { Grants } from "../cards/grants.tsx";
import { ToolsSection } from "../guarded/tools-section.tsx";
import { Relays } from "../peers/relays.tsx";
import { PreviewsSection } from "../previews/previews-section.tsx";
import { ProjectsSection } from "../projects/projects-section.tsx";
import { AgentSignIn } from "../providers/sign-in.tsx";
import { Versions } from "../providers/versions.tsx";
import { Notifications } from "../push/notifications.tsx";
import { SchedulesSection } from "../schedules/schedule-list.tsx";
import { Usage } from "../usage/usage.tsx";
import { WorktreesSection } from "../worktrees/worktrees-section.tsx";
import { Devices } from "./devices.tsx";
import { General } from "./general.tsx";
import { HOME_ONLY_PAGES, SETTINGS_PAGES } from "./pages.ts";
import { Providers } from "./providers.tsx";
import { StorageSection } from "./storage.tsx";
import { TrustedProjects } from "./trusted-projects.tsx";

const VIEWS: Record<(typeof SETTINGS_PAGES)[number]["id"], FunctionComponent> = {
  providers: Providers,
  versions: Versions,
  notifications: Notifications,
  devices: Devices,
  projects: ProjectsSection,
  schedules: SchedulesSection,
  worktrees: WorktreesSection,
  approvals: () => <Grants />,
  trust: TrustedProjects,
  previews: PreviewsSection,
  tools: ToolsSection,
  relays: Relays,
  usage: Usage,
  storage: StorageSection,
  general: General,
};

export function Settings({ section }: { section?: string }): VNode {
  const relay = useRelay();
  const shown = pagesOf(relay).find(({ id }) => id === section);
  if (section === "sign-in") return <AgentSignIn />;
  if (!shown) return <Contents />;
  const View = VIEWS[shown.id];
  return (
    <Screen title={shown.title} parent={relay.link("/settings")}>
      <View />
    </Screen>
  );
}

function pagesOf({ machineId }: Relay): (typeof SETTINGS_PAGES)[number][] {
  return SETTINGS_PAGES.filter(({ id }) => !machineId || !HOME_ONLY_PAGES.includes(id));
}

function Contents(): VNode {
  const relay = useRelay();
  const version = useResource(() => relay.call("GET /api/health")).value?.version;
  const name = useResource(() => relay.call("GET /api/settings")).value?.name;
  return (
    <Screen title="Settings" parent={relay.machineId && "/settings"}>
      <nav class="menu settings-pages" aria-label="Settings">
        {pagesOf(relay).map(({ id, icon, title, about }) => (
          <a key={id} class="row" href={relay.link(`/settings/${id}`)}>
            <LazyIcon name={icon} />
            <RowText title={title}>{about}</RowText>
          </a>
        ))}
        {!relay.machineId &&
          relays.value.slice(1).map((peer) => (
            <a key={peer} class="row" href={peer.link("/settings")}>
              <LazyIcon name="swap" />
              <RowText title={`Settings on ${machineName(peer)}`}>
                Its providers, projects and worktrees
              </RowText>
            </a>
          ))}
      </nav>
      {version && name && (
        <p class="hint">
          Beckon {version} on {name}
        </p>
      )}
    </Screen>
  );
}
