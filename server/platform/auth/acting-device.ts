// A relay that passes on a request says in a header which of its devices is acting.
import { limits } from "../../../shared/http/limits.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import type { Caller } from "../http/routes.ts";

const HEADER = "x-beckon-device";

/** A header holds only ASCII, so the name is encoded like a query. */
export function actingDeviceHeader({ id, name }: Caller): Record<string, string> {
  return { [HEADER]: String(new URLSearchParams({ id, name })) };
}

/** The id begins with the credential's, so a peer cannot pass for a device of this relay or of another peer. */
export function passedCaller(credential: { id: string; name: string }, request: Request): Caller {
  const device = new URLSearchParams(request.headers.get(HEADER) ?? "");
  const name = oneLine(device.get("name") ?? "", limits.titleCharacters) || "A device";
  return {
    role: "peer_devices",
    credentialId: credential.id,
    id: `${credential.id}/${device.get("id")?.slice(0, 64) ?? ""}`,
    name: `${name} via ${credential.name}`,
  };
}

/** The id that a caller has on the relay that holds this credential. Undefined if it came another way. */
export function actingDeviceId(callerId: string | undefined, credentialId: string): string | undefined {
  return callerId?.startsWith(`${credentialId}/`) ? callerId.slice(credentialId.length + 1) : undefined;
}
