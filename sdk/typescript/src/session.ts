// A conversation in the daemon.

import type { Client } from "./client.ts";
import { HoronError } from "./error.ts";
import { Backlog, follow } from "./feed.ts";
import type {
  Agent,
  Approval,
  Event,
  Folder,
  HistoryPage,
  Job,
  OpenedPort,
  Points,
  Prompt,
  Restored,
  SessionState,
  Settings,
} from "./generated.ts";
import type { Tool } from "./tools.ts";
import { type Answer, type Approver, type Outcome, sendAnswer, Turn } from "./turn.ts";

export interface SessionOptions extends Settings {
  /** The folder to work in. Only `@horon/sdk/node` takes a relative path, here and in `folders`. */
  cwd: string;
  /** An agent type by name, or a system prompt and a choice of built-in tools of your own. */
  agent?: Agent;
  /** Functions for the model to call. They run without asking. */
  tools?: readonly Tool[];
}

export interface PromptOptions {
  /** Without it, what would ask is refused. If it throws, the turn is cancelled and its iterator throws the same. */
  approve?: Approver;
  /** Lets the model ask questions of its own. They come to `approve` with the subject `questions`. */
  questions?: boolean;
  /** A JSON Schema. The answer is JSON that fits it, as the outcome's `output`, or the turn fails. */
  output_schema?: object;
  /** PNG, JPEG, GIF or WebP files. */
  images?: Uint8Array | readonly Uint8Array[];
  /** One or more allow rules for this turn alone, such as `host(pypi.org)`. */
  allow?: string | readonly string[];
  /** Stop the turn after this many seconds. Its status is then `limit`. */
  timeout?: number;
  /** End the turn with `limit` after this many replies. */
  max_steps?: number;
  /** End the turn with `limit` and the error `cost_limit` once it and its workers have cost this many US dollars. */
  max_cost?: number;
  /** Cancels the turn. */
  signal?: AbortSignal;
}

export class Session {
  readonly id: string;
  readonly #client: Client;
  readonly #rules: string[];

  /** @internal */
  constructor(client: Client, id: string, tools: readonly Tool[]) {
    this.id = id;
    this.#client = client;
    this.#rules = tools.map(({ name }) => `tool(${name})`);
  }

  /** Sends a message and gives the turn that answers it. */
  async prompt(text: string, options: PromptOptions = {}): Promise<Turn> {
    const {
      approve,
      questions = false,
      output_schema,
      images = [],
      allow = [],
      max_steps,
      max_cost,
      timeout,
      signal,
    } = options;
    signal?.throwIfAborted();
    if (questions && !approve) throw new HoronError("invalid_params", "questions needs approve, which answers them.");
    // JSON would carry NaN as null, which sets no limit.
    if (typeof max_cost === "number" && !Number.isFinite(max_cost)) {
      throw new HoronError("invalid_params", "max_cost must be a finite number of dollars.");
    }
    if (Number.isNaN(max_steps)) throw new HoronError("invalid_params", "max_steps must be a whole number.");
    if (timeout !== undefined && !(Number.isFinite(timeout) && timeout > 0)) {
      throw new HoronError("invalid_params", "timeout must be a positive number of seconds.");
    }
    const rules = typeof allow === "string" ? [allow] : allow;
    const prompt: Prompt = {
      session: this.id,
      id: crypto.randomUUID(),
      text,
      images: (images instanceof Uint8Array ? [images] : images).map((image) => ({ data: base64(image) })),
      options: {
        interactive: Boolean(approve),
        questions,
        output_schema,
        allow: [...rules, ...this.#rules],
        max_steps,
        max_cost,
      },
    };
    const { after } = await this.#client.call("session.prompt", prompt);
    return new Turn(this.#client, prompt, after, { approve, signal, timeout });
  }

  /** Prompts and waits for the end. A turn that fails throws its error, and one that reaches a limit does not. */
  async run(text: string, options?: PromptOptions): Promise<Outcome> {
    const outcome = await (await this.prompt(text, options)).finish();
    if (outcome.error && outcome.status !== "limit") throw new HoronError(outcome.error.code, outcome.error.message);
    return outcome;
  }

  /** Follows the session, whoever prompts it, until the loop is left: the stored events past `after`, then all. */
  async events(after?: number): Promise<AsyncIterableIterator<Event>> {
    return (await this.#follow(after)).events;
  }

  /**
   * The questions that are open, and then each new one, until the loop is left. A job can ask for a host while no turn
   * runs, so no turn's `approve` hears of it.
   */
  async questions(): Promise<AsyncIterableIterator<Approval>> {
    const { state, events } = await this.#follow(undefined);
    const open = [...state.approvals];
    const questions: AsyncIterableIterator<Approval> = {
      async next() {
        for (;;) {
          const approval = open.shift();
          if (approval) return { value: approval, done: false };
          const { value, done } = await events.next();
          if (done) return { value: undefined, done };
          if (value.type === "approval_requested") open.push(value.approval);
        }
      },
      async return() {
        open.length = 0;
        await events.return?.();
        return { value: undefined, done: true };
      },
      [Symbol.asyncIterator]: () => questions,
    };
    return questions;
  }

  /** Answers the question with this id, and says whether it was still open. */
  answer(approval: string, answer: Answer): Promise<boolean> {
    return sendAnswer(this.#client, this.id, approval, answer);
  }

  /** Replaces the folders beside the project that tools and commands may use. Gives them with their links resolved. */
  async setFolders(folders: readonly Folder[]): Promise<Folder[]> {
    const settings = { folders: await this.#client.located(folders) };
    return (await this.#client.call("session.update", { session: this.id, settings })).settings.folders ?? [];
  }

  /** The commands in the background, with the end of their output and the ports that they listen on. */
  async jobs(): Promise<Job[]> {
    return (await this.#client.call("job.list", { session: this.id })).jobs;
  }

  /** Ends a job and all that it started. */
  async stopJob(job: number): Promise<void> {
    await this.#client.call("job.stop", { session: this.id, job });
  }

  /** Forwards a job's port to this computer's loopback, until the job ends. */
  openPort(port: number): Promise<OpenedPort> {
    return this.#client.call("job.open", { session: this.id, port });
  }

  /** All stored events, oldest first. `session.history` reads them by the page. */
  async history(): Promise<Event[]> {
    const pages: Event[][] = [];
    let before: number | null = null;
    do {
      const page: HistoryPage = await this.#client.call("session.history", { session: this.id, before, limit: 1000 });
      pages.unshift(page.events);
      before = page.before;
    } while (before !== null);
    return pages.flat();
  }

  /** Takes back the latest edit or command. If somebody has changed its files since, only with `force`. */
  undo({ force = false } = {}): Promise<Restored> {
    return this.#client.call("session.undo", { session: this.id, force });
  }

  redo({ force = false } = {}): Promise<Restored> {
    return this.#client.call("session.redo", { session: this.id, force });
  }

  /** The restore points, oldest first. */
  points(): Promise<Points> {
    return this.#client.call("session.points", { session: this.id });
  }

  /** Takes back the point with this id and all after it, by the rules of `undo`. That can be undone in turn. */
  restore(point: number, { force = false } = {}): Promise<Restored> {
    return this.#client.call("session.restore", { session: this.id, point, force });
  }

  async #follow(after: number | undefined): Promise<{ state: SessionState; events: AsyncIterableIterator<Event> }> {
    const backlog = new Backlog();
    let subscription: ReturnType<typeof follow>;
    const state = await new Promise<SessionState>((resolve, reject) => {
      subscription = follow(this.#client, this.id, after, {
        event: (event) => backlog.push(event),
        fail: (error) => {
          backlog.end({ error });
          reject(error);
        },
      });
      subscription.ready.then(resolve, () => {});
    });
    const events: AsyncIterableIterator<Event> = {
      next: () => backlog.next(),
      async return() {
        subscription.close();
        backlog.end();
        return { value: undefined, done: true };
      },
      [Symbol.asyncIterator]: () => events,
    };
    return { state, events };
  }
}

/** Without `Buffer`, which only Node has. */
function base64(bytes: Uint8Array): string {
  const STEP = 1 << 14;
  let binary = "";
  for (let at = 0; at < bytes.length; at += STEP) binary += String.fromCharCode(...bytes.subarray(at, at + STEP));
  return btoa(binary);
}
