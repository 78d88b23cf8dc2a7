// A real keychain that nothing else uses: GNOME's, on the installation's private bus and in its own user folder.

import { startBus } from "./desktop.ts";
import type { Installation } from "./installation.ts";
import type { Program } from "./program.ts";
import { until } from "./until.ts";

/** Returns once it is unlocked and answers. Call it before the daemon starts. */
export async function startKeyring(horon: Installation): Promise<Program> {
  await startBus(horon);
  const args = ["--foreground", "--unlock", "--components=secrets"];
  const keyring = horon.spawn("gnome-keyring-daemon", args, { input: "password" });
  const ask = ["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
  await until("the keychain", async () => {
    const alias = horon.spawn("dbus-send", [...ask, "org.freedesktop.Secret.Service.ReadAlias", "string:default"]);
    return (await alias.finished).stdout.includes("/collection/");
  });
  return keyring;
}
