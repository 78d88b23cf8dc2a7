// What the tests of the account service and its site share: the device grant by hand, and a device on the relay.

import type { Accounts } from "../harness/account.ts";
import { Device } from "../harness/relay-device.ts";

export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const LONG_AGO = "2000-01-01T00:00:00.000Z";

export async function postForm(accounts: Accounts, path: string, form: string | Record<string, string>) {
  const request = { method: "POST", body: new URLSearchParams(form), headers: { "user-agent": "horon/1.0 (linux)" } };
  const response = await fetch(accounts.url + path, request);
  return { status: response.status, ...(await response.json().catch(() => ({}))) };
}

/** A computer that has asked for a code. */
export async function startGrant(accounts: Accounts, more: Record<string, string> = {}) {
  const grant = await postForm(accounts, "/oauth/device", { client_id: "horon", ...more });
  const form = { client_id: "horon", grant_type: DEVICE_GRANT, device_code: grant.device_code };
  return {
    code: grant.user_code as string,
    link: grant.verification_uri_complete as string,
    poll: () => postForm(accounts, "/oauth/token", form),
    expire: () =>
      accounts.sql(`update "deviceCode" set "expiresAt" = ? where "deviceCode" = ?`, LONG_AGO, form.device_code),
  };
}

/** Signs a computer in, and gives its access token. */
export async function signInComputer(accounts: Accounts, session: string): Promise<string> {
  const grant = await startGrant(accounts);
  await accounts.approve(grant.code, session);
  return (await grant.poll()).access_token;
}

export function asBearer(token: string) {
  return { headers: { authorization: `Bearer ${token}` } };
}

export async function isSignedIn(accounts: Accounts, token: string): Promise<boolean> {
  const { status } = await accounts.call("GET /oauth/userinfo", asBearer(token));
  if (status !== 200 && status !== 401) throw new Error(`The userinfo route answered ${status}.`);
  return status === 200;
}

/** Registers a device. `ended` gives the code with which the relay closes its connection. */
export async function connectDevice(relay: string, token: string, name = "A computer", capabilities = ["host"]) {
  const device = await Device.connect(relay, token, { name, capabilities });
  return { ended: device.ending().then((error) => error?.code), close: () => device.socket.close() };
}
