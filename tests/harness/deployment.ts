// The account service with its relay, and computers that are signed in to them.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Client } from "@horon/sdk";
import { Accounts, freePort, type Person } from "./account.ts";
import type { Installation } from "./installation.ts";
import { Relay } from "./relay.ts";

interface Options {
  accounts?: Omit<NonNullable<Parameters<typeof Accounts.start>[0]>, "relay" | "port">;
  relay?: Omit<Parameters<typeof Relay.start>[0], "issuer">;
}

export class Deployment {
  readonly accounts: Accounts;
  readonly relay: Relay;

  private constructor(accounts: Accounts, relay: Relay) {
    this.accounts = accounts;
    this.relay = relay;
  }

  static async start(options: Options = {}): Promise<Deployment> {
    const port = await freePort();
    const relay = await Relay.start({ ...options.relay, issuer: `http://localhost:${port}` });
    return new Deployment(await Accounts.start({ ...options.accounts, port, relay: relay.url }), relay);
  }

  get url(): string {
    return this.accounts.url;
  }

  /** Runs `login`, and approves its code as the person. */
  async login(horon: Installation, person: Person, choice: "approve" | "deny" = "approve") {
    const login = horon.start(["login", this.url]);
    const [, code = ""] = await login.printed(/the code (\S+)\./, "stderr");
    await this.accounts.approve(code, person.session, choice);
    return login.finished;
  }

  signIn(horon: Installation, person: Person, name?: string): void {
    signIn(horon, this.url, person, name);
  }

  /** Signs in, shares the project and publishes. Gives a client at the computer. */
  async publish(horon: Installation, person: Person, name = "desk"): Promise<Client> {
    this.signIn(horon, person, name);
    const client = await horon.client();
    await client.call("remote.share", { cwd: horon.project, shared: true });
    const { online, problem } = await client.call("remote.publish", {});
    if (!online) throw new Error(`The computer is not online: ${problem?.message}`);
    return client;
  }

  async close(): Promise<void> {
    await Promise.all([this.accounts.close(), this.relay.close()]);
  }
}

/** Leaves the home as `login` does where there is no keychain, without the seconds that its polling takes. */
export function signIn(horon: Installation, url: string, person: Omit<Person, "password">, name = "desk"): void {
  const account = { url, id: person.id, email: person.email, session: { in: "file", token: person.session } };
  const private_key = randomBytes(32).toString("base64url");
  const saved = { format: 1, account, private_key, name, published: false, projects: [], devices: [], computers: [] };
  horon.write(join(horon.home, "remote.json"), JSON.stringify(saved));
}
