// A browser's push service, on loopback. It refuses what a real one would (RFC 8030 and 8292), and then decrypts as the
// browser would (RFC 8291).

import { createECDH, type ECDH, randomBytes, randomUUID } from "node:crypto";
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import type { PushSubscription } from "@horon/sdk";
import { jwtVerify } from "jose";
import { closeServer, listen, portOf } from "./loopback.ts";
import { until } from "./until.ts";

const ece: {
  decrypt(body: Buffer, params: { version: "aes128gcm"; privateKey: ECDH; authSecret: string }): Buffer;
} = createRequire(import.meta.url)("http_ece");

const BODY_BYTES = 4096;
const DAY_SECONDS = 24 * 60 * 60;

export interface Pushed {
  endpoint: string;
  headers: IncomingHttpHeaders;
  /** As the push service saw it. */
  body: Buffer;
  text: string;
  payload: { computer: string; session: string; kind: "question" | "ended"; title: string; body: string };
}

export class PushServer {
  readonly pushed: Pushed[] = [];
  /** Why requests were refused. */
  readonly refused: string[] = [];
  readonly #subscriptions = new Map<string, { serverKey: string; privateKey: ECDH; authSecret: string }>();
  readonly #server = createServer((request, response) => {
    this.#take(request).then(
      (status) => response.writeHead(status).end(),
      (error: Error) => {
        this.refused.push(error.message);
        response.writeHead(403).end(error.message);
      },
    );
  });

  static async start(): Promise<PushServer> {
    const push = new PushServer();
    await listen(push.#server);
    return push;
  }

  get origin(): string {
    return `http://127.0.0.1:${portOf(this.#server)}`;
  }

  /** What `PushManager.subscribe` does. `serverKey` is the `applicationServerKey` in base64url. */
  subscribe(serverKey: string): Omit<PushSubscription, "vapid_key"> {
    const privateKey = createECDH("prime256v1");
    const p256dh = privateKey.generateKeys("base64url");
    const auth = randomBytes(16).toString("base64url");
    const endpoint = `${this.origin}/push/${randomUUID()}`;
    this.#subscriptions.set(endpoint, { serverKey, privateKey, authSecret: auth });
    return { endpoint, p256dh, auth };
  }

  /** All that `device.push` takes, with a new VAPID key. */
  subscription(): PushSubscription {
    const vapid = createECDH("prime256v1");
    const serverKey = vapid.generateKeys("base64url");
    const vapid_key = Buffer.from(vapid.getPrivateKey("hex").padStart(64, "0"), "hex").toString("base64url");
    return { ...this.subscribe(serverKey), vapid_key };
  }

  /** From now on the endpoint answers 410. */
  unsubscribe(endpoint: string): void {
    this.#subscriptions.delete(endpoint);
  }

  /** Waits for the first push whose payload has these fields. */
  arrival(fields: Partial<Pushed["payload"]> = {}): Promise<Pushed> {
    const matches = ({ payload }: Pushed) =>
      Object.entries(fields).every(([name, value]) => payload[name as keyof typeof payload] === value);
    return until(`a push with ${JSON.stringify(fields)}`, () => {
      if (this.refused.length > 0) throw new Error(`A push was refused: ${this.refused.join(" ")}`);
      return this.pushed.find(matches);
    });
  }

  async close(): Promise<void> {
    await closeServer(this.#server);
  }

  async #take(request: IncomingMessage): Promise<number> {
    const { headers, method, url } = request;
    const body = await buffer(request);
    const endpoint = `${this.origin}${url}`;
    const subscription = this.#subscriptions.get(endpoint);
    if (!subscription) return 410;
    if (method !== "POST") throw new Error("The method is not POST.");
    if (!/^\d+$/.test(String(headers.ttl))) throw new Error("There is no TTL header.");
    if (headers["content-encoding"] !== "aes128gcm") throw new Error("The encoding is not aes128gcm.");
    if (headers.topic && !/^[\w-]{1,32}$/.test(String(headers.topic))) throw new Error("The topic is malformed.");
    if (body.length > BODY_BYTES) throw new Error(`The body has more than ${BODY_BYTES} bytes.`);
    await this.#checkVapid(headers.authorization ?? "", subscription.serverKey);
    const { privateKey, authSecret } = subscription;
    const text = ece.decrypt(body, { version: "aes128gcm", privateKey, authSecret }).toString();
    this.pushed.push({ endpoint, headers, body, text, payload: JSON.parse(text) });
    return 201;
  }

  async #checkVapid(authorization: string, serverKey: string): Promise<void> {
    const [, token = "", key] = /^vapid t=([\w.-]+),\s*k=([\w-]+)$/.exec(authorization) ?? [];
    if (key !== serverKey) throw new Error("The VAPID key is not the one that the subscription was made with.");
    const curve = { name: "ECDSA", namedCurve: "P-256" };
    const verifier = await crypto.subtle.importKey("raw", Buffer.from(key, "base64url"), curve, false, ["verify"]);
    const wanted = { algorithms: ["ES256"], audience: this.origin, requiredClaims: ["exp"] };
    const { exp = 0, sub = "" } = (await jwtVerify(token, verifier, wanted)).payload;
    if (exp > Date.now() / 1000 + DAY_SECONDS) throw new Error("The VAPID token lasts longer than a day.");
    // The standard leaves it optional, but Apple's service does not.
    if (!/^(mailto|https):/.test(sub)) throw new Error("The VAPID token's sub is no mailto: or https: address.");
  }
}
