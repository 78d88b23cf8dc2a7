// All of the harness that needs no test runner, which the benchmarks use too.

export * from "./answering.ts";
export * from "./axe.ts";
export * from "./desktop.ts";
export * from "./endpoint.ts";
export * from "./follow.ts";
export { PromptCache } from "./formats/cache.ts";
export type { ChatBody, ChatMessage } from "./formats/chat.ts";
export { APIS, type Api, named } from "./formats/format.ts";
export * from "./install.ts";
export * from "./installation.ts";
export * from "./keyring.ts";
export * from "./local.ts";
export * from "./panel.ts";
export * from "./play.ts";
export * from "./program.ts";
export * from "./project-state.ts";
export * from "./replies.ts";
export * from "./socket.ts";
export * from "./until.ts";
export * from "./window.ts";
