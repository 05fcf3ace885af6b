// The checks of what lies between the relay and a phone.
import { existsSync } from "node:fs";
import type { HostingStatus } from "../../../shared/features/hosting.ts";
import { isLocalOrigin } from "../../features/previews/origins.ts";
import type { Home } from "../../platform/config/home.ts";
import type { Config } from "../../platform/config/schema.ts";
import { openToRead } from "../../platform/store/database.ts";
import { checkLaneAddress, checkRelayAddress } from "../check-address.ts";
import { servedPorts } from "../setup/tailscale-cli.ts";
import { type Finding, fault, off, ok, warning } from "./finding.ts";

const NEEDS_RELAY = off("Not checked, since the relay is not running.");

export async function checkHttps(relay: HostingStatus | undefined): Promise<Finding> {
  if (!relay) return NEEDS_RELAY;
  const { publicUrl, tunnel, tunnels, address } = relay;
  const down = tunnels.find(({ carries, problem }) => carries === "relay" && problem);
  if (down?.problem) return fault(down.problem);
  if (!publicUrl) return warning("Only this machine can reach the relay. Run `beckon setup`.");
  if (!publicUrl.startsWith("https:")) {
    return fault(`${publicUrl} is not HTTPS, which installing and push both need. Run \`beckon setup\`.`);
  }
  if (tunnel?.kind === "tailscale") {
    const served = (await servedPorts()).filter(({ target }) => target === address);
    if (served.length === 0) return fault("Tailscale no longer serves the relay. Run `beckon setup` again.");
    if (served.some(({ funnel }) => funnel)) {
      return fault("Funnel has opened the relay to the internet. `beckon setup` makes it private again.");
    }
  }

  const found = await checkRelayAddress(publicUrl, relay);
  if ("problem" in found) return fault(found.problem);
  if (tunnel?.kind === "quick") {
    return warning(
      `${publicUrl} works, but changes at each restart. \`beckon setup\` offers names that stay.`,
    );
  }
  if (found.forwarded) return ok(publicUrl);
  const remedy = `Have the proxy send X-Forwarded-For, and list ${found.peer} in "trustedProxies".`;
  return warning(`${publicUrl} works, but all visitors share one limit on wrong sign-ins. ${remedy}`);
}

interface SubscriptionRow {
  name: string;
  origin: string;
  gone: number;
  problem: string | null;
}

export function checkPush(home: Home, { publicUrl }: Config): Finding[] {
  const turnOn = "In the app, open Settings → Notifications and turn them on.";
  const none = [warning(`No device gets notifications. ${turnOn}`)];
  if (!existsSync(home.database)) return none;
  using db = openToRead(home.database);
  const sql = "SELECT name, origin, gone, problem FROM push_subscriptions JOIN credentials ON id = device_id";
  const rows = db.query<SubscriptionRow, []>(sql).all();
  if (rows.length === 0) return none;
  return rows.map(({ name, origin, gone, problem }) => {
    if (gone)
      return fault(`The push service has dropped ${name}. Open the app there, and it subscribes again.`);
    if (problem)
      return fault(`The last push to ${name} failed. ${problem} Test it in Settings → Notifications.`);
    if (!publicUrl || origin === publicUrl || isLocalOrigin(origin)) return ok(name);
    return warning(`${name} has the app from ${origin}. Install it from ${publicUrl}. ${turnOn}`);
  });
}

export async function checkLane({ previews }: Config, relay: HostingStatus | undefined): Promise<Finding[]> {
  if (!previews.enabled) return [off("`beckon setup --previews` turns them on.")];
  if (!relay) return [NEEDS_RELAY];
  const { lane, tunnels } = relay;
  if (!lane.running) return [fault(lane.problem)];
  const down = tunnels.find(({ carries, problem }) => carries === "previews" && problem);
  if (down?.problem) return [fault(down.problem)];
  if (previews.publicUrl.length === 0) {
    return [warning("Links open only on this machine. `beckon setup --previews` brings them to a phone.")];
  }
  return Promise.all(
    lane.origins.map(async (origin) => {
      const found = await checkLaneAddress(origin, lane.port);
      return found ? fault(found.problem) : ok(origin);
    }),
  );
}
