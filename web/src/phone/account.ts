// The account service, on the page's own origin: who is signed in, and the way to the relay.

import { RemoteError, readToken } from "../relay/index.ts";
import { usePaired } from "./paired.ts";

export const SIGN_IN = `/sign-in?next=${import.meta.env.BASE_URL}`;
export const SWITCH_ACCOUNT = `${SIGN_IN}&switch=1`;
export const ACCOUNT_PAGE = "/dashboard";

let metadata: { horon_relay?: string; horon_relay_token_endpoint: string } | undefined;
let wasSignedIn = false;

/** Fails with a `RemoteError` if asking again would not help. A page that was opened signed out goes to sign in. */
export async function access(): Promise<{ url: string; token: string }> {
  metadata ??= await getJson("/.well-known/oauth-authorization-server");
  if (!metadata?.horon_relay) throw new RemoteError("no_relay");
  const { token } = await getJson(metadata.horon_relay_token_endpoint);
  wasSignedIn = true;
  const { account } = readToken(token);
  const paired = usePaired.getState();
  if (paired.account !== account) {
    if (paired.computers.length > 0) throw new RemoteError("other_account");
    usePaired.setState({ account });
  }
  return { url: metadata.horon_relay, token };
}

export async function leaveRegistry(device: string): Promise<void> {
  const { url, token } = await access();
  const request = { method: "DELETE", headers: { authorization: `Bearer ${token}` } };
  await fetch(`${url.replace(/\/$/, "")}/v1/devices/${device}`, { ...request, signal: AbortSignal.timeout(5_000) });
}

async function getJson(url: string) {
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(10_000) });
  if (response.status === 401) {
    if (!wasSignedIn) location.replace(SIGN_IN);
    throw new RemoteError("signed_out");
  }
  if (!response.ok) throw new Error(`The account service answered with the status ${response.status}.`);
  return response.json();
}
