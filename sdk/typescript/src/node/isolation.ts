// A home of its own for one client, which goes with it.

import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Environment, findLocations } from "./locations.ts";
import { dial } from "./socket.ts";

export class IsolatedHome {
  readonly env: Environment;
  readonly #path = mkdtempSync(join(tmpdir(), "horon-"));

  constructor(env: Environment) {
    this.env = {
      ...env,
      HORON_AGENT_HOME: this.#path,
      HORON_AGENT_API_SOCKET: undefined,
      HORON_AGENT_SOCKET: undefined,
    };
  }

  /** Stops the home's daemon first. */
  async remove(): Promise<void> {
    const socket = await dial(this.#path, findLocations(this.env).daemonSocket);
    if (socket) {
      socket.on("error", () => socket.destroy()).write('{"command":"stop"}\n');
      await new Promise((resolve) => socket.resume().on("close", resolve));
    }
    await rm(this.#path, { recursive: true, force: true, maxRetries: 5 });
  }
}
