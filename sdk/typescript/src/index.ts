// Horon's API for any JavaScript runtime. `@horon/sdk/node` adds the transport that finds and starts the daemon.

export { Client, type ClientOptions, type ConnectionState } from "./client.ts";
export { HoronError } from "./error.ts";
export type * from "./generated.ts";
// The transport's `Connection` hides this one.
export type { Connection as CommandConnection } from "./generated.ts";
export type { PromptOptions, Session, SessionOptions } from "./session.ts";
export type { EventOf, SubscribeOptions, Subscription } from "./subscriptions.ts";
export type { Tool } from "./tools.ts";
export type { Connection, Receiver, Transport } from "./transport.ts";
export type { Answer, Approver, Outcome, Turn } from "./turn.ts";
