import { spine } from "./migrations/001-spine.ts";
import { push } from "./migrations/002-push.ts";
import { previews } from "./migrations/003-previews.ts";
import { teamwork } from "./migrations/004-teamwork.ts";
import { toolbox } from "./migrations/005-toolbox.ts";
import { search } from "./migrations/006-search.ts";
import { safeDefaults } from "./migrations/007-safe-defaults.ts";
import { turnPhases } from "./migrations/008-turn-phases.ts";
import { rules } from "./migrations/009-rules.ts";
import { worktrees } from "./migrations/010-worktrees.ts";
import { shipping } from "./migrations/011-shipping.ts";
import { overview } from "./migrations/012-overview.ts";
import { everywhere } from "./migrations/013-everywhere.ts";
import { scale } from "./migrations/014-scale.ts";

/** Applied in order; `user_version` counts how many have been. Never edit a released one: add another. */
export const migrations: string[] = [
  spine,
  push,
  previews,
  teamwork,
  toolbox,
  search,
  safeDefaults,
  turnPhases,
  rules,
  worktrees,
  shipping,
  overview,
  everywhere,
  scale,
];
