// The load generator. It keeps each reply, and checks them all once the clock has stopped.

import { Agent, type IncomingMessage, request } from "node:http";
import { Reader } from "./replies.ts";
import { type Case, type Template, template } from "./requests.ts";
import { AUDIT, label, SLOT } from "./script.ts";
import type { Server } from "./servers.ts";

interface Heard {
  number: number;
  status: number | undefined;
  pieces: Buffer[];
}

let lastNumber = AUDIT;

export function nextNumber(): number {
  return ++lastNumber;
}

/** Sends one kind of request to one server. */
export class Load {
  readonly server: Server;
  readonly #template: Template;
  readonly #url: URL;
  readonly #agent = new Agent({ keepAlive: true });
  #heard: Heard[] = [];

  constructor(server: Server, wanted: Case) {
    this.server = server;
    this.#template = template(wanted, server.model(wanted.api));
    this.#url = new URL(`${server.url}/chat/completions`);
  }

  /** The size of a request's body. */
  get bytes(): number {
    return this.#template.before.length + SLOT.length + this.#template.after.length;
  }

  /** Resolves as the reply begins. */
  open(number: number): Promise<IncomingMessage> {
    const { hostname, port, pathname: path } = this.#url;
    const authorization = `Bearer ${this.server.token}`;
    const headers = { authorization, "content-type": "application/json", "content-length": this.bytes };
    return new Promise((resolve, reject) => {
      const sending = request({ hostname, port, path, method: "POST", agent: this.#agent, headers }, resolve);
      sending.on("error", reject).write(this.#template.before);
      sending.write(label(number));
      sending.end(this.#template.after);
    });
  }

  /** Resolves at the reply's last byte. */
  async send(number = nextNumber()): Promise<void> {
    const response = await this.open(number);
    const pieces: Buffer[] = [];
    await new Promise((resolve, reject) => {
      response.on("data", (piece) => pieces.push(piece));
      response.on("end", resolve).on("error", reject);
    });
    this.#heard.push({ number, status: response.statusCode, pieces });
  }

  /** Keeps `connections` requests under way for `ms`, and lets the last ones end. */
  async flood(connections: number, ms: number): Promise<{ requests: number; perSecond: number }> {
    const before = this.#heard.length;
    const start = performance.now();
    const connection = async () => {
      while (performance.now() - start < ms) await this.send();
    };
    await Promise.all(Array.from({ length: connections }, connection));
    const requests = this.#heard.length - before;
    return { requests, perSecond: (requests * 1_000) / (performance.now() - start) };
  }

  /** Checks the replies since the last time, and closes the connections, which the server would not keep for long. */
  finish(): void {
    this.#agent.destroy();
    const { kind, stream, audit } = this.#template;
    for (const { number, status, pieces } of this.#heard.splice(0)) {
      const body = Buffer.concat(pieces).toString();
      try {
        if (status !== 200) throw new Error(`Its status is ${status}.`);
        const reader = new Reader();
        if (stream) reader.piece(body);
        else reader.whole(body);
        reader.check({ kind, opening: number === AUDIT ? audit : label(number), priced: this.server.priced });
      } catch (cause) {
        const log = this.server.program.stderr.slice(-2_000);
        throw new Error(`A reply of ${this.server.name} is wrong:\n${body.slice(-2_000)}\n${log}`, { cause });
      }
    }
  }
}
