// A private Linux desktop: an X display and a session bus that nothing else uses.

import { once } from "node:events";
import { createConnection } from "node:net";
import type { Installation } from "./installation.ts";

/** Starts no service on demand, so that a test meets only those that it started. */
const busConfig = (socket: string) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`;

/** Gives the installation a session bus, unless it has one, and gives its address. */
export async function startBus(horon: Installation): Promise<string> {
  if (!horon.env.DBUS_SESSION_BUS_ADDRESS) {
    const config = horon.write(`${horon.root}/bus.conf`, busConfig(`${horon.runtime}/bus`));
    const bus = horon.spawn("dbus-daemon", [`--config-file=${config}`, "--nofork", "--print-address"]);
    horon.env.DBUS_SESSION_BUS_ADDRESS = (await bus.printed(/^unix:.*(?=\n)/))[0];
  }
  return horon.env.DBUS_SESSION_BUS_ADDRESS;
}

/** Gives the installation a display and a session bus, unless it has them. */
export async function startDesktop(horon: Installation): Promise<void> {
  if (process.platform !== "linux") throw new Error("The window is driven through WebKitWebDriver, which needs Linux.");
  await startBus(horon);
  if (horon.env.DISPLAY) return;
  const server = horon.spawn("Xvfb", [
    "-displayfd",
    "1",
    "-screen",
    "0",
    "1920x1200x24",
    "-nolisten",
    "tcp",
    "-noreset",
  ]);
  const [display] = await server.printed(/^\d+(?=\n)/);
  Object.assign(horon.env, { DISPLAY: `:${display}`, NO_AT_BRIDGE: "1", GSETTINGS_BACKEND: "memory" });
}

/** The X id of Horon's window, if one is on the display. */
export async function findWindow(horon: Installation): Promise<string | undefined> {
  const search = horon.spawn("xdotool", ["search", "--onlyvisible", "--limit", "1", "--name", "^Horon"]);
  return (await search.finished).stdout.trim() || undefined;
}

/** Does what a window manager does for the close button, which xdotool cannot: it sends `WM_DELETE_WINDOW`. */
export async function closeWindow(horon: Installation, id: string): Promise<void> {
  const [INTERN_ATOM, SEND_EVENT, CLIENT_MESSAGE] = [16, 25, 33];
  const server = createConnection(`/tmp/.X11-unix/X${horon.env.DISPLAY?.slice(1)}`);
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const receive = async (bytes: number): Promise<Buffer> => {
    for (;;) {
      const data = server.read(bytes);
      if (data) return data;
      await once(server, "readable");
    }
  };
  const send = (opcode: number, body: Buffer) => {
    const length = Math.ceil(body.length / 4) + 1;
    server.write(Buffer.concat([words(opcode | (length << 16)), body], length * 4));
  };
  const atom = async (name: string) => {
    send(INTERN_ATOM, Buffer.concat([words(name.length), Buffer.from(name)]));
    return (await receive(32)).readUInt32LE(8);
  };
  // Little-endian, protocol 11, no authorisation.
  server.write(words(0x6c | (11 << 16), 0, 0));
  await receive((await receive(8)).readUInt16LE(6) * 4);
  const event = [CLIENT_MESSAGE | (32 << 8), Number(id), await atom("WM_PROTOCOLS"), await atom("WM_DELETE_WINDOW")];
  send(SEND_EVENT, words(Number(id), 0, ...event, 0, 0, 0, 0));
  await once(server.resume().end(), "close");
}
