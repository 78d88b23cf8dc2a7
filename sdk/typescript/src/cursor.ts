// How far a subscriber has come in a session. The daemon replays generously after a reconnect or a catch-up; a cursor
// lets through only what its subscriber has not had.

import type { Event } from "./generated.ts";

/** A stream of text that may start again from its beginning. */
class Replayable {
  #delivered = 0;
  #position = 0;

  restart(): void {
    this.#position = 0;
  }

  unseen(text: string): string {
    const rest = text.slice(this.#delivered - this.#position);
    this.#position += text.length;
    this.#delivered += rest.length;
    return rest;
  }
}

export class Cursor {
  /** The last stored event that was let through. */
  seq: number;
  #reply: { id: string; text_delta: Replayable; reasoning_delta: Replayable } | undefined;
  /** For each running call, the offset in bytes up to which its output was delivered. */
  readonly #output = new Map<string, number>();

  constructor(after: number) {
    this.seq = after;
  }

  /** The part of an event that is new, if any. */
  advance(event: Event): Event | undefined {
    if (event.seq !== null) {
      if (event.seq <= this.seq) return undefined;
      this.seq = event.seq;
    }
    switch (event.type) {
      case "reply_started":
        if (this.#reply?.id === event.reply) {
          this.#reply.text_delta.restart();
          this.#reply.reasoning_delta.restart();
          return undefined;
        }
        this.#reply = { id: event.reply, text_delta: new Replayable(), reasoning_delta: new Replayable() };
        return event;
      case "text_delta":
      case "reasoning_delta": {
        const text = this.#reply?.[event.type].unseen(event.text) ?? event.text;
        return text ? { ...event, text } : undefined;
      }
      case "tool_output": {
        const bytes = new TextEncoder().encode(event.text);
        const seen = (this.#output.get(event.call) ?? 0) - event.offset;
        if (seen >= bytes.length) return undefined;
        this.#output.set(event.call, event.offset + bytes.length);
        if (seen <= 0) return event;
        const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(seen));
        return { ...event, offset: event.offset + seen, text };
      }
      case "tool_finished":
        this.#output.delete(event.call);
        return event;
      case "assistant_message":
      case "retrying":
      case "turn_ended":
        this.#reply = undefined;
        return event;
      default:
        return event;
    }
  }
}
