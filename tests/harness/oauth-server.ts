// A real OAuth server on loopback, which demands PKCE and rotates refresh tokens, and a user who clicks through it.

import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider, { type Configuration } from "oidc-provider";
import { closeServer, listen, portOf } from "./loopback.ts";

const CLIENT = "router-tests";
const HOUR = 3_600;

export class OAuthServer {
  /** Each request for a token, as its grant type and, if it was refused, the error. */
  readonly grants: string[] = [];
  /** Every code and token that it has handed out. */
  readonly issued: string[] = [];
  /** The seconds for which the coming access tokens last, and then an hour. */
  readonly lifetimes: number[] = [];
  /** The ids of the clients that have registered themselves. */
  readonly registered: string[] = [];
  /** Runs before each request for a token is served. A status that it gives is the answer. */
  beforeToken: () => Promise<unknown> | number | undefined = () => undefined;
  readonly #server = createServer();
  #provider: Provider | undefined;

  static async start(more: Configuration = {}): Promise<OAuthServer> {
    const oauth = new OAuthServer();
    await listen(oauth.#server);
    const provider = new Provider(oauth.origin, { ...oauth.#configuration(), ...more });
    provider.on("registration_create.success", (_, client) => oauth.registered.push(client.clientId));
    provider.on("grant.success", ({ oidc }) => oauth.grants.push(`${oidc.params?.grant_type}`));
    provider.on("grant.error", ({ oidc }, { error }) => oauth.grants.push(`${oidc.params?.grant_type}: ${error}`));
    for (const kind of ["authorization_code", "access_token", "refresh_token"]) {
      provider.on(`${kind}.saved`, ({ jti }: { jti: string }) => oauth.issued.push(jti));
    }
    oauth.#provider = provider;
    const serve = provider.callback();
    oauth.#server.on("request", async (request, response) => {
      const status = request.url === "/token" ? await oauth.beforeToken() : undefined;
      if (typeof status === "number") response.writeHead(status).end();
      else await serve(request, response);
    });
    return oauth;
  }

  get origin(): string {
    return `http://127.0.0.1:${portOf(this.#server)}`;
  }

  /** The line that describes it in an account. */
  get config(): string {
    const urls = `authorize_url = "${this.origin}/auth", token_url = "${this.origin}/token"`;
    return `oauth = { ${urls}, client_id = "${CLIENT}", scopes = ["openid"] }`;
  }

  /** The live access token in this `Authorization` header. */
  async token(authorization = "") {
    return await this.#provider?.AccessToken.find(authorization.replace("Bearer ", ""));
  }

  async accepts(authorization = ""): Promise<boolean> {
    return Boolean(await this.token(authorization));
  }

  /** Ends an access token before its time, and with `grant` the whole sign-in. */
  async revoke(what: "token" | "grant", authorization = ""): Promise<void> {
    const token = await this.token(authorization);
    if (!token) throw new Error("The token is not live.");
    if (what === "grant") await (await this.#provider?.Grant.find(token.grantId))?.destroy();
    await token.destroy();
  }

  /** Goes through its pages as a browser would, and gives the address that they send the user back to. */
  async visit(address: string, choice: "allow" | "deny" = "allow", login = "ada"): Promise<URL> {
    const cookies = new Map<string, string>();
    let url = new URL(address);
    let body: URLSearchParams | undefined;
    while (url.origin === this.origin) {
      const headers = { cookie: [...cookies.values()].join("; ") };
      const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
      for (const [cookie = ""] of response.headers.getSetCookie().map((line) => line.split(";"))) {
        cookies.set(cookie.replace(/=.*/, ""), cookie);
      }
      const page = await response.text();
      const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
      const link = choice === "deny" ? /href="([^"]+\/abort)"/ : /<form[^>]* action="([^"]+)"/;
      const next = response.headers.get("location") ?? link.exec(page)?.[1];
      if (!next) throw new Error(`The page at ${url} leads nowhere:\n${page}`);
      body = prompt && choice === "allow" ? new URLSearchParams({ prompt, login, password: "any" }) : undefined;
      url = new URL(next, url);
    }
    return url;
  }

  async close(): Promise<void> {
    await closeServer(this.#server);
  }

  #configuration(): Configuration {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    return {
      clients: [
        {
          client_id: CLIENT,
          // A native app may come back to any port of loopback.
          application_type: "native",
          redirect_uris: ["http://127.0.0.1/callback"],
          token_endpoint_auth_method: "none",
          grant_types: ["authorization_code", "refresh_token"],
          id_token_signed_response_alg: "ES256",
        },
      ],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      cookies: { keys: ["for these tests"] },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      pkce: { required: () => true },
      issueRefreshToken: () => true,
      rotateRefreshToken: true,
      clockTolerance: 0,
      ttl: {
        AccessToken: () => this.lifetimes.shift() ?? HOUR,
        ...Object.fromEntries(
          ["RefreshToken", "IdToken", "Grant", "Interaction", "Session"].map((kind) => [kind, HOUR]),
        ),
      },
    };
  }
}
