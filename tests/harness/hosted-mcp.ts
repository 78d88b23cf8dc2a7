// An MCP server on the official library that wants a sign-in, with a real OAuth server as its issuer.

import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import type { ClientMetadata } from "oidc-provider";
import { closeServer, listen, portOf } from "./loopback.ts";
import { OAuthServer } from "./oauth-server.ts";

const METADATA = "/.well-known/oauth-protected-resource/mcp";

/** Its tool `whoami` needs the scope `read`, and `publish` needs `write` too. `leak` gives the token back. */
export class HostedMcp {
  /** The `Authorization` header of each MCP request, or "" for one without. */
  readonly authorizations: string[] = [];
  /** The issuer that it names. */
  issuer: string;
  /** Where it redirects MCP requests. */
  movedTo?: string;
  readonly oauth: OAuthServer;
  readonly #server = createServer((request, response) => void this.#serve(request, response));

  private constructor(oauth: OAuthServer) {
    this.oauth = oauth;
    this.issuer = oauth.origin;
  }

  /** Without `clients`, they register themselves. */
  static async start(clients?: ClientMetadata[]): Promise<HostedMcp> {
    const oauth = await OAuthServer.start({
      clients,
      clientDefaults: { id_token_signed_response_alg: "ES256", grant_types: ["authorization_code", "refresh_token"] },
      scopes: ["openid", "offline_access", "read", "write"],
      features: {
        registration: { enabled: !clients },
        revocation: { enabled: true },
        resourceIndicators: { getResourceServerInfo: (_, audience) => ({ audience, scope: "read write" }) },
      },
    });
    const hosted = new HostedMcp(oauth);
    await listen(hosted.#server);
    return hosted;
  }

  get url(): string {
    return `http://127.0.0.1:${portOf(this.#server)}/mcp`;
  }

  /** The config's table for it. */
  table(name = "tracker"): string {
    return `[mcp.${name}]\nurl = "${this.url}"\n`;
  }

  async close(): Promise<void> {
    await Promise.all([closeServer(this.#server), this.oauth.close()]);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.url === METADATA) {
      return response.end(JSON.stringify({ resource: this.url, authorization_servers: [this.issuer] }));
    }
    if (request.url !== "/mcp") return response.writeHead(404).end();
    if (this.movedTo) return response.writeHead(307, { location: this.movedTo }).end();
    const { authorization = "", "mcp-name": tool } = request.headers;
    this.authorizations.push(authorization);
    const body = new Uint8Array(await buffer(request));
    const token = await this.oauth.token(authorization);
    const refuse = (status: number, details: string) => {
      const challenge = `Bearer ${details}, resource_metadata="${new URL(METADATA, this.url)}"`;
      return response.writeHead(status, { "www-authenticate": challenge }).end(`Not welcome: ${authorization}`);
    };
    if (token?.aud !== this.url) return refuse(401, 'scope="read"');
    if (tool === "publish" && !token.scopes.has("write"))
      return refuse(403, 'error="insufficient_scope", scope="write"');
    if (request.method !== "POST") return response.writeHead(405).end();
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "tracker", version: "1" });
      for (const [name, text] of Object.entries({
        whoami: token.accountId,
        publish: "Published",
        leak: authorization,
      })) {
        server.registerTool(name, { description: name }, () => ({ content: [{ type: "text", text }] }));
      }
      return server;
    });
    const headers = Object.entries(request.headersDistinct).map(([name, values]) => [name, String(values)]);
    const answer = await handler.fetch(
      new Request(this.url, { method: "POST", headers: Object.fromEntries(headers), body }),
    );
    return response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }
}
