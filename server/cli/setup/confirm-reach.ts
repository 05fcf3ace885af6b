import type { HostingStatus } from "../../../shared/features/hosting.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { isLocalOrigin } from "../../features/previews/origins.ts";
import { type AddressFault, checkLaneAddress, checkRelayAddress } from "../check-address.ts";

/** A tunnel's name is new, and takes a while to be known. A proxy of the person's own is there or not. */
const NEW_NAME_PATIENCE_MS = 90_000;
const RETRY_MS = 2000;

/** Refuses unless the relay answers at its public address. Previews that do not are only reported. */
export async function confirmReach(status: HostingStatus): Promise<void> {
  const { publicUrl, lane, tunnel } = status;
  if (!publicUrl) return;
  const deadline = Date.now() + (tunnel ? NEW_NAME_PATIENCE_MS : 0);

  async function faultOf(
    origin: string,
    check: () => Promise<AddressFault | undefined>,
  ): Promise<string | undefined> {
    console.log(`Checking ${origin}`);
    for (;;) {
      const fault = await check();
      if (!fault?.mayPass || Date.now() > deadline) return fault?.problem;
      await Bun.sleep(RETRY_MS);
    }
  }

  const problem = await faultOf(publicUrl, async () => {
    const found = await checkRelayAddress(publicUrl, status);
    return "problem" in found ? found : undefined;
  });
  if (problem) {
    const next =
      "The settings are saved. Mend that and run this again, or give --no-check if only this machine cannot reach it.";
    throw new Refusal("conflict", `${problem}\n${next}`);
  }
  if (!lane.running) return;
  for (const origin of lane.origins.filter((each) => each.startsWith("https:") || !isLocalOrigin(each))) {
    const laneProblem = await faultOf(origin, () => checkLaneAddress(origin, lane.port));
    if (laneProblem) console.log(`Previews will not open yet. ${laneProblem}`);
  }
}
