// The routes under `machinePath`. Their code is loaded when a device first uses another machine.
import { CLOSE_REVOKED } from "../../../shared/sync/live.ts";
import { log } from "../../platform/config/log.ts";
import { type Caller, createRoutes } from "../../platform/http/routes.ts";
import type { DeviceSocket, Passed, Pipe } from "./pass-through.ts";
import type { Peers, PeersOptions } from "./peers.ts";

const PATH = "/api/peers/:id/relay/api/*";

type Context = { request: Request; caller: Caller; params: { id: string } };

interface Socket {
  callerId: string;
  /** What the device sent before its socket was connected to the peer's. */
  early: unknown[];
  pipe?: Pipe;
}

/** It is Bun's socket, but Elysia's type for it lacks the newer methods. */
const deviceOf = (raw: object): DeviceSocket => raw as DeviceSocket;

export function passRoutes(peers: Peers, { credentials }: PeersOptions) {
  const sockets = new Map<DeviceSocket, Socket>();
  const passedOf = ({ request, caller, params }: Context): Passed => ({ request, caller, peerId: params.id });

  async function pass(context: Context): Promise<Response> {
    const { passRequest } = await import("./pass-through.ts");
    return passRequest(peers, passedOf(context));
  }

  async function open(device: DeviceSocket, context: Context): Promise<void> {
    const socket: Socket = {
      callerId: context.caller.id,
      early: [],
    };
    sockets.set(device, socket);
    device.pause();
    try {
      const { passSocket } = await import("./pass-through.ts");
      await passSocket(peers, passedOf(context), device, (pipe) => {
        if (!sockets.has(device)) return pipe.close();
        socket.pipe = pipe;
        for (const message of socket.early.splice(0)) pipe.send(message);
      });
    } catch (error) {
      log("Could not pass on a socket", error);
      device.close();
    }
  }

  function receive(device: DeviceSocket, message: unknown): void {
    const socket = sockets.get(device);
    if (socket?.pipe) socket.pipe.send(message);
    else socket?.early.push(message);
  }

  function forget(device: DeviceSocket): void {
    sockets.get(device)?.pipe?.close();
    sockets.delete(device);
  }

  credentials.onRevoked((id) => {
    for (const [device, { callerId }] of sockets) {
      if (callerId !== id) continue;
      forget(device);
      device.close(CLOSE_REVOKED, "Signed out");
    }
  });

  // Elysia writes into the options that it is given, so each route gets a copy.
  const route = {
    access: "direct",
    summary: "[Passed on](machines.md#from-a-script) to a relay that has granted `devices`.",
  } as const;
  // Elysia reads a handler's source to learn which parts of the context it needs.
  const handle = async ({ request, caller, params }: Context): Promise<Response> =>
    pass({ request, caller, params });

  return createRoutes("Peers")
    .get(PATH, handle, { ...route })
    .post(PATH, handle, { ...route })
    .put(PATH, handle, { ...route })
    .patch(PATH, handle, { ...route })
    .delete(PATH, handle, { ...route })
    .ws(PATH, {
      ...route,
      open: ({ raw, data }) => void open(deviceOf(raw), data),
      message: ({ raw }, message) => receive(deviceOf(raw), message),
      drain: ({ raw }) => sockets.get(deviceOf(raw))?.pipe?.drained(),
      close: ({ raw }) => forget(deviceOf(raw)),
    });
}
