// A private Linux desktop: an X display and a session bus that nothing else uses.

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
