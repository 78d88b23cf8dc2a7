// A deployment for each file, and for each test a person, their published computer and devices that run the page's own code.

import { Client, type Prompt } from "@horon/sdk";
import { WebSocket } from "ws";
import {
  channelTransport,
  createIdentity,
  type Dial,
  dialWith,
  type Identity,
  type Peer,
  pair,
  Relay,
  readLink,
  sendLetter,
} from "../../web/src/relay/index.ts";
import type { Person } from "../harness/account.ts";
import { Deployment } from "../harness/deployment.ts";
import { test as base, until } from "../harness/index.ts";

type Message = Uint8Array<ArrayBuffer>;

/** Where a payload's kind stands in a message to the relay, and in one from it. */
export const KIND_AT = { out: 20, in: 24 };

export class Device {
  readonly identity: Identity;
  readonly relay: Relay;
  /** The binary messages that it has sent and received. */
  readonly sent: Message[] = [];
  readonly received: Message[] = [];
  /** Gives what reaches the relay in place of a message, as a hostile relay could arrange it. */
  tamper: (message: Message) => Message[] = (message) => [message];
  /** Sends a message as it is. */
  inject: (message: Message) => void = () => {};
  computer!: Peer;
  readonly #clients: Client[] = [];

  constructor(identity: Identity, deployment: Deployment, person: Person) {
    this.identity = identity;
    const dial: Dial = (url, listener) => {
      const message = (heard: string | Message) => {
        if (typeof heard !== "string") this.received.push(heard);
        listener.message(heard);
      };
      const wire = dialWith(WebSocket)(url, { ...listener, message });
      this.inject = wire.send;
      const send = (said: string | Message) => {
        if (typeof said === "string") return wire.send(said);
        this.sent.push(said);
        for (const each of this.tamper(said)) wire.send(each);
      };
      return { send, close: wire.close };
    };
    this.relay = new Relay({
      device: { id: identity.id, name: "phone", platform: "test" },
      access: async () => ({ url: deployment.relay.url, token: await deployment.accounts.relayToken(person.session) }),
      dial,
    });
  }

  async pair(link: string, name = "phone"): Promise<void> {
    const invitation = await readLink(link);
    this.computer = invitation.computer;
    await pair(this.relay, this.identity, invitation, { name, platform: "test" });
  }

  get transport() {
    return channelTransport(this.relay, this.identity, this.computer);
  }

  client(): Client {
    const client = new Client({ name: "tests", transport: this.transport });
    this.#clients.push(client);
    return client;
  }

  letter(time: number, prompt: Prompt): Promise<void> {
    return sendLetter(this.relay, this.identity, this.computer, { time, prompt });
  }

  /** The reasons in the `close` frames that it has received. */
  get reasons(): string[] {
    const closes = this.received.filter((message) => message[KIND_AT.in] === 6);
    return closes.map((message) => Buffer.from(message.subarray(KIND_AT.in + 9)).toString());
  }

  sees(online: boolean): Promise<unknown> {
    return until(`the computer to be ${online ? "online" : "offline"}`, () => {
      const { status, devices } = this.relay.state;
      return status === "online" && devices[this.computer.id]?.online === online;
    });
  }

  close(): void {
    for (const client of this.#clients) client.close();
    this.relay.close();
  }
}

interface Stage {
  deployment: Deployment;
  /** One for the file, as each computer and device has an id of its own. */
  person: Person;
  /** A client at the published computer, which shares its project. */
  desk: Client;
  newDevice(owner?: Person, identity?: Identity): Promise<Device>;
  /** It is paired with that computer. */
  phone: Device;
}

export const test = base.extend<Stage>({
  deployment: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads what a fixture needs from this pattern.
    async ({}, use) => {
      const deployment = await Deployment.start();
      await use(deployment);
      await deployment.close();
    },
    { scope: "file" },
  ],
  person: [async ({ deployment }, use) => use(await deployment.accounts.signUp()), { scope: "file" }],
  desk: async ({ deployment, person, horon }, use) => use(await deployment.publish(horon, person)),
  newDevice: async ({ deployment, person }, use) => {
    const devices: Device[] = [];
    await use(async (owner = person, identity) => {
      const device = new Device(identity ?? (await createIdentity()), deployment, owner);
      devices.push(device);
      return device;
    });
    for (const device of devices) device.close();
  },
  phone: async ({ desk, newDevice }, use) => {
    const phone = await newDevice();
    await phone.pair((await desk.call("remote.pair", {})).link);
    await use(phone);
  },
});
