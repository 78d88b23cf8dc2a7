// What the relay's tests share: an account of a test's own, and relays that end with the test.

import { randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { Relay, type RelayOptions } from "../harness/relay.ts";
import { Device, type Greeting, type Listed } from "../harness/relay-device.ts";
import type { Issuer } from "../harness/relay-issuer.ts";
import { until } from "../harness/until.ts";

export class Account {
  readonly id = `account-${randomUUID()}`;
  readonly #issuer: Issuer;

  constructor(issuer: Issuer) {
    this.#issuer = issuer;
  }

  token(): Promise<string> {
    return this.#issuer.token(this.id);
  }

  /** The kind that the account service signs for its own requests. */
  issuersToken(): Promise<string> {
    return this.#issuer.token(this.id, { scope: "account" });
  }

  async connect(relay: Pick<Relay, "url">, greeting?: Greeting): Promise<Device> {
    return Device.connect(relay.url, await this.token(), greeting);
  }

  /** Registers a device that is then offline, and gives its id. */
  async register(relay: Relay, greeting?: Greeting): Promise<string> {
    const device = await this.connect(relay, greeting);
    await device.close();
    await until("the device to be offline", async () => !(await this.device(relay, device.id))?.online);
    return device.id;
  }

  async request(relay: Relay, method: string, path: string): Promise<Response> {
    return request(relay, await this.issuersToken(), method, path);
  }

  async devices(relay: Relay): Promise<Listed[]> {
    return ((await (await this.request(relay, "GET", "/v1/devices")).json()) as { devices: Listed[] }).devices;
  }

  async device(relay: Relay, id: string): Promise<Listed | undefined> {
    return (await this.devices(relay)).find((device) => device.id === id);
  }
}

export function request(relay: Relay, token: string, method = "GET", path = "/v1/devices"): Promise<Response> {
  return fetch(relay.url + path, { method, headers: { authorization: `Bearer ${token}` } });
}

/** Why the relay ends a connection that says this hello. */
export async function refusal(relay: Relay, token: string, greeting?: Greeting) {
  return (await Device.open(relay.url)).hello(token, greeting).ending();
}

export async function relayForTest(options: RelayOptions): Promise<Relay> {
  const relay = await Relay.start(options);
  onTestFinished(() => relay.close());
  return relay;
}

export function count(length: number, from = 0): number[] {
  return Array.from({ length }, (_, index) => from + index);
}
