import type { FunctionComponent, VNode } from "preact";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { Grants } from "../cards/grants.tsx";
import { ToolsSection } from "../guarded/tools-section.tsx";
import { Relays } from "../peers/relays.tsx";
import { PreviewsSection } from "../previews/previews-section.tsx";
import { ProjectsSection } from "../projects/projects-section.tsx";
import { Notifications } from "../push/notifications.tsx";
import { Usage } from "../usage/usage.tsx";
import { WorktreesSection } from "../worktrees/worktrees-section.tsx";
import { Devices } from "./devices.tsx";
import { General } from "./general.tsx";
import { Providers } from "./providers.tsx";
import { TrustedProjects } from "./trusted-projects.tsx";

interface Section {
  /** Its address is `/settings/<id>`. */
  id: string;
  title: string;
  about: string;
  View: FunctionComponent;
}

const sections: Section[] = [
  { id: "providers", title: "Providers", about: "The agents that can work here", View: Providers },
  {
    id: "notifications",
    title: "Notifications",
    about: "What this device is told, and a test",
    View: Notifications,
  },
  { id: "devices", title: "Devices", about: "Who is signed in, and adding another", View: Devices },
  {
    id: "projects",
    title: "Projects",
    about: "Rules, the agent's sandbox, and set-up",
    View: ProjectsSection,
  },
  {
    id: "worktrees",
    title: "Worktrees",
    about: "Their size on disk, and work that was kept",
    View: WorktreesSection,
  },
  {
    id: "approvals",
    title: "Standing approvals",
    about: "What you have allowed for one conversation",
    View: () => <Grants />,
  },
  {
    id: "trust",
    title: "Trusted projects",
    about: "Folders that may start their own hooks and servers",
    View: TrustedProjects,
  },
  { id: "previews", title: "Previews", about: "Links to what agents are building", View: PreviewsSection },
  { id: "tools", title: "Tools", about: "What guarded agents can do, and what they did", View: ToolsSection },
  {
    id: "relays",
    title: "Relays",
    about: "Agents that work together, here and on other machines",
    View: Relays,
  },
  { id: "usage", title: "Usage", about: "Plan limits and cost, as agents report them", View: Usage },
  { id: "general", title: "General", about: "This relay's name, and how long cards wait", View: General },
];

export function Settings({ section }: { section?: string }): VNode {
  const shown = sections.find(({ id }) => id === section);
  if (!shown) return <Contents />;
  return (
    <Screen title={shown.title} parent="/settings">
      <shown.View />
    </Screen>
  );
}

function Contents(): VNode {
  const relay = useRelay();
  const version = useResource(() => relay.call("GET /api/health")).value?.version;
  const name = useResource(() => relay.call("GET /api/settings")).value?.name;
  return (
    <Screen title="Settings">
      <nav class="group" aria-label="Settings">
        {sections.map(({ id, title, about }) => (
          <a key={id} class="row" href={`/settings/${id}`}>
            <RowText title={title}>{about}</RowText>
            <Icon name="next" />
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
