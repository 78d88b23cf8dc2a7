// The service as any OAuth client sees it: metadata (RFC 8414), the device grant (RFC 8628) and revocation (RFC 7009),
// with form bodies, in front of Better Auth's JSON. docs/remote-protocol.md describes each address.

import { isAPIError } from "better-auth/api";
import { CLIENT_ID } from "./auth.ts";
import { Refusal } from "./refusal.ts";
import { signRelayToken } from "./relay.ts";
import type { Handler } from "./service.ts";
import { anyCaller, bearerToken, sessionOfToken } from "./sessions.ts";

const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";

export const metadata: Handler = (_, { settings: { url, relay } }) =>
  Response.json({
    issuer: url,
    device_authorization_endpoint: `${url}/oauth/device`,
    token_endpoint: `${url}/oauth/token`,
    revocation_endpoint: `${url}/oauth/revoke`,
    userinfo_endpoint: `${url}/oauth/userinfo`,
    jwks_uri: `${url}/oauth/jwks`,
    grant_types_supported: [DEVICE_GRANT],
    response_types_supported: [],
    token_endpoint_auth_methods_supported: ["none"],
    revocation_endpoint_auth_methods_supported: ["none"],
    horon_relay: relay,
    horon_relay_token_endpoint: `${url}/oauth/relay-token`,
    horon_app: `${url}/app/`,
  });

export const authorizeDevice: Handler = async (request, { auth }) => {
  const field = await readForm(request);
  const grant = await auth.api.deviceCode({ body: { client_id: field("client_id") } }).catch(asOAuthError);
  const code = grant.user_code.replace(/^.{4}/, "$&-");
  const complete = `${grant.verification_uri}?user_code=${code}`;
  return Response.json({ ...grant, user_code: code, verification_uri_complete: complete });
};

export const token: Handler = async (request, service) => {
  const field = await readForm(request);
  if (field("grant_type") !== DEVICE_GRANT) {
    throw new Refusal(400, "unsupported_grant_type", `The only grant type is ${DEVICE_GRANT}.`);
  }
  const body = { grant_type: DEVICE_GRANT, device_code: field("device_code"), client_id: field("client_id") } as const;
  const granted = await service.auth.api.deviceToken({ body, headers: request.headers }).catch(asOAuthError);
  // There is no `expires_in`, because the session lasts for as long as it is used.
  return Response.json({ access_token: await bearerToken(granted.access_token, service), token_type: "Bearer" });
};

export const revoke: Handler = async (request, service) => {
  const field = await readForm(request);
  if (field("client_id", CLIENT_ID) !== CLIENT_ID) throw new Refusal(400, "invalid_client", "Invalid client ID");
  const found = await sessionOfToken(field("token"), service);
  if (found) await service.db.prepare(`delete from "session" where "id" = ?`).bind(found.session.id).run();
  return new Response();
};

export const userinfo: Handler = async (request, service) => {
  const { user, headers } = await anyCaller(request, service);
  return Response.json({ sub: user.id, email: user.email, name: user.name }, { headers });
};

export const relayToken: Handler = async (request, service) => {
  const { user, headers } = await anyCaller(request, service);
  return Response.json({ token: await signRelayToken(user.id, service) }, { headers });
};

export const keySet: Handler = async (_, { auth }) => Response.json(await auth.api.getJwks());

/** Gives a function that reads one parameter, and refuses one that is missing or repeated. */
async function readForm(request: Request): Promise<(name: string, fallback?: string) => string> {
  if (!request.headers.get("content-type")?.toLowerCase().startsWith("application/x-www-form-urlencoded")) {
    throw new Refusal(400, "invalid_request", "The body must be application/x-www-form-urlencoded.");
  }
  const form = new URLSearchParams(new TextDecoder().decode(await request.arrayBuffer()));
  return (name, fallback) => {
    const [value = fallback, ...more] = form.getAll(name).filter(Boolean);
    if (value === undefined || more.length > 0) throw new Refusal(400, "invalid_request", `Give ${name} exactly once.`);
    return value;
  };
}

function asOAuthError(error: unknown): never {
  if (!isAPIError(error) || !error.body?.error) throw error;
  throw new Refusal(error.statusCode, error.body.error, error.body.error_description);
}
