/** Calls a user's listener. What it throws is reported as uncaught, and cannot upset the client or other listeners. */
export function tell<Value>(listener: (value: Value) => void, value: Value): void {
  try {
    listener(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

export class Listeners<Value> {
  readonly #all = new Set<{ listener: (value: Value) => void }>();

  get size(): number {
    return this.#all.size;
  }

  add(listener: (value: Value) => void): () => void {
    const entry = { listener };
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }

  tell(value: Value): void {
    for (const entry of [...this.#all]) if (this.#all.has(entry)) tell(entry.listener, value);
  }
}
