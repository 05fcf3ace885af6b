/** The address of each is `/settings/<id>`. */
export const SETTINGS_PAGES = [
  { id: "providers", icon: "spark", title: "Providers", about: "The agents that can work here" },
  { id: "versions", icon: "download", title: "Agent versions", about: "Update an agent, or go back" },
  {
    id: "notifications",
    icon: "bell",
    title: "Notifications",
    about: "What this device is told, and a test",
  },
  { id: "devices", icon: "phone", title: "Devices", about: "Who is signed in, and adding another" },
  { id: "projects", icon: "folder", title: "Projects", about: "Rules, the agent's sandbox, and set-up" },
  { id: "schedules", icon: "task", title: "Schedules", about: "Work that runs at set times" },
  {
    id: "worktrees",
    icon: "branch",
    title: "Worktrees",
    about: "Their size on disk, and work that was kept",
  },
  {
    id: "approvals",
    icon: "checked",
    title: "Standing approvals",
    about: "What you have allowed for one conversation",
  },
  {
    id: "trust",
    icon: "shield",
    title: "Trusted projects",
    about: "Folders that may start their own hooks and servers",
  },
  { id: "previews", icon: "fetch", title: "Previews", about: "Links to what agents are building" },
  { id: "tools", icon: "other", title: "Tools", about: "What guarded agents can do, and what they did" },
  {
    id: "relays",
    icon: "swap",
    title: "Relays",
    about: "Other machines, and agents that work together",
  },
  { id: "usage", icon: "chart", title: "Usage", about: "Plan limits and cost, as agents report them" },
  { id: "storage", icon: "archive", title: "Storage", about: "What takes the disk, and for how long" },
  { id: "general", icon: "sliders", title: "General", about: "This relay's name, and how long cards wait" },
] as const;

/** These are about a relay's own devices and keys, which a peer's grant does not reach. */
export const HOME_ONLY_PAGES: string[] = ["notifications", "devices", "relays", "general"];
