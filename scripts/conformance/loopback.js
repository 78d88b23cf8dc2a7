// Preloaded into the suite, whose servers would listen on every interface. It reads their ports at once, and with a
// host `listen` binds only later, so this takes the step that `listen` ends in. The suite's Node is pinned.

import { Server } from "node:net";

const listen = Server.prototype.listen;

/**
 * @this {Server & { _listen2(address: string, port: number, family: number): void }}
 * @param {any[]} args
 */
Server.prototype.listen = function (...args) {
  const [port, listening = () => {}] = args;
  if (typeof port !== "number" || typeof listening !== "function") return Reflect.apply(listen, this, args);
  this.once("listening", listening)._listen2("127.0.0.1", port, 4);
  return this;
};
