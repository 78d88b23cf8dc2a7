// One prompt, followed from its acknowledgement to the end of the turn that answers it.

import type { Client } from "./client.ts";
import { HoronError } from "./error.ts";
import { Backlog, follow } from "./feed.ts";
import type {
  AnswerApproval,
  Approval,
  Decision,
  ErrorCode,
  Event,
  Failure,
  Mode,
  Prompt,
  TurnStatus,
  Usage,
} from "./generated.ts";
import type { Subscription } from "./subscriptions.ts";

/**
 * `{ deny }` also tells the model what to do instead. `{ answers }` has a list for each of the model's questions, of
 * choices or free text. `{ plan, mode }` approves a plan, with an edited text or another mode to go on in.
 * `{ values }` fills in an MCP server's form, by the names of its fields.
 */
export type Answer =
  | Decision
  | { deny: string }
  | { answers: string[][] }
  | { plan: string; mode?: Mode }
  | { mode: Mode }
  | { values: Record<string, unknown> };

/** `signal` aborts once another client has answered, the question is withdrawn, or the turn has ended. */
export type Approver = (approval: Approval, context: { signal: AbortSignal }) => Answer | Promise<Answer>;

export interface Outcome {
  session: string;
  status: TurnStatus;
  /** The model's answer, as a rule its last reply. With `output` it is the text of that. */
  text: string;
  /** The answer, if the turn had an `output_schema` and completed. */
  output?: unknown;
  error: Failure | null;
  usage: Usage;
  changed_files: string[];
  refusals: string[];
}

/** A timer that is set for longer than this many milliseconds, which is 24 days, fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

interface TurnControls {
  approve?: Approver | undefined;
  signal?: AbortSignal | undefined;
  timeout?: number | undefined;
}

/** A turn's events, for `for await`. The turn runs, and its approver is asked, whether or not anyone iterates. */
export class Turn implements AsyncIterable<Event> {
  readonly #client: Client;
  readonly #prompt: Prompt;
  readonly #approve: Approver | undefined;
  readonly #subscription: Subscription;
  readonly #backlog = new Backlog();
  readonly #asking = new Map<string, AbortController>();
  /** Questions that were open before the turn ran. A job's outlasts the turn that it came in. */
  readonly #earlier: Approval[] = [];
  readonly #resolved = new Set<string>();
  readonly #ended = new AbortController();
  readonly #outcome: Outcome;
  #running = false;
  #timedOut = false;
  #started: Event | undefined;
  /** The output limit cut the latest reply short, so the next one continues it. */
  #cut = false;
  #approverFailure: { error: unknown } | undefined;

  /** @internal */
  constructor(client: Client, prompt: Prompt, after: number, { approve, signal, timeout }: TurnControls) {
    const { session } = prompt;
    const usage = { input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost_usd: 0, known_cost_usd: 0 };
    this.#client = client;
    this.#prompt = prompt;
    this.#approve = approve;
    this.#outcome = { session, status: "cancelled", text: "", error: null, usage, changed_files: [], refusals: [] };
    this.#subscription = follow(client, session, after, {
      event: (event) => {
        if (event.type === "approval_resolved") this.#resolved.add(event.approval);
        if (this.#running) this.#noteOwn(event);
        else this.#noteEarlier(event);
      },
      fail: (error) => this.#end({ error }),
    });
    this.#subscription.ready.then(
      ({ approvals }) => this.#inherit(approvals),
      () => {},
    );
    const cancel = () => this.#inBackground(this.cancel());
    if (signal?.aborted) cancel();
    else signal?.addEventListener("abort", cancel, { signal: this.#ended.signal });
    if (timeout !== undefined) this.#stopAfter(timeout);
  }

  /** Leaving the loop early does not stop the turn, and a later loop goes on from there. */
  [Symbol.asyncIterator](): AsyncIterator<Event> {
    return { next: () => this.#backlog.next() };
  }

  /** Stops the turn, or withdraws the prompt if it still waits behind another. The events go on to the end. */
  async cancel(): Promise<void> {
    const { session, id } = this.#prompt;
    if (this.#ended.signal.aborted) return;
    if (!this.#running && (await unless("not_found", this.#client.call("queue.withdraw", { session, id })))) return;
    await this.#client.call("session.cancel", { session, prompt: id });
  }

  /** Waits for the end, passing over the events on the way. */
  async finish(): Promise<Outcome> {
    for await (const _ of this);
    return this.#outcome;
  }

  #stopAfter(seconds: number): void {
    const stop = () => {
      this.#timedOut = true;
      this.#inBackground(this.cancel());
    };
    const timer = setTimeout(stop, Math.min(seconds * 1000, LONGEST_TIMER));
    this.#ended.signal.addEventListener("abort", () => clearTimeout(timer));
  }

  #noteEarlier(event: Event): void {
    if (event.type === "turn_started") this.#started = event;
    else if (event.type === "user_message" && event.id === this.#prompt.id) {
      this.#running = true;
      if (this.#started) this.#backlog.push(this.#started);
      this.#backlog.push(event);
      this.#inherit(this.#earlier.splice(0));
    } else if (event.type === "approval_requested") this.#inherit([event.approval]);
    else if (event.type === "prompt_withdrawn" && event.id === this.#prompt.id) {
      this.#backlog.push(event);
      this.#end();
    } else if (event.type === "turn_ended" && event.status !== "completed") this.#inBackground(this.#resumeQueue());
  }

  #inherit(approvals: Approval[]): void {
    for (const approval of approvals.filter(({ subject }) => subject.type === "host")) {
      if (this.#running) this.#inBackground(this.#ask(approval));
      else this.#earlier.push(approval);
    }
  }

  /** A turn that does not complete pauses the queue. */
  async #resumeQueue(): Promise<void> {
    const { session, id, options } = this.#prompt;
    const { queue } = await this.#client.call("session.get", { session });
    if (!queue.some((queued) => queued.id === id)) return;
    await unless("busy", this.#client.call("session.resume", { session, options }));
  }

  #noteOwn(event: Event): void {
    this.#backlog.push(event);
    if (event.type === "assistant_message") {
      this.#outcome.text = (this.#cut ? this.#outcome.text : "") + event.text;
      this.#cut = event.cut;
    } else if (event.type === "approval_requested") this.#inBackground(this.#ask(event.approval));
    else if (event.type === "approval_resolved") this.#asking.get(event.approval)?.abort();
    else if (event.type === "turn_ended") {
      const { status, error, usage, changed_files, refusals } = event;
      Object.assign(this.#outcome, { status, error, usage, changed_files, refusals });
      this.#outcome.text = event.output ?? event.answer ?? this.#outcome.text;
      if (event.output) this.#outcome.output = JSON.parse(event.output);
      this.#end(this.#approverFailure);
    }
  }

  async #ask(approval: Approval): Promise<void> {
    if (!this.#approve || this.#asking.has(approval.id)) return;
    if (this.#resolved.has(approval.id) || this.#ended.signal.aborted) return;
    const closed = new AbortController();
    this.#asking.set(approval.id, closed);
    try {
      const answer = await this.#approve(approval, { signal: closed.signal });
      if (!closed.signal.aborted) await sendAnswer(this.#client, this.#prompt.session, approval.id, answer);
    } catch (error) {
      if (closed.signal.aborted) return;
      // Nobody would ever answer. The iterator throws the error after the turn's last event.
      this.#approverFailure = { error };
      await this.cancel();
    }
  }

  #inBackground(work: Promise<void>): void {
    work.catch((error) => this.#end({ error }));
  }

  #end(how?: { error: unknown }): void {
    if (this.#timedOut && this.#outcome.status === "cancelled") this.#outcome.status = "limit";
    this.#backlog.end(how);
    this.#subscription.close();
    this.#ended.abort();
    for (const closed of this.#asking.values()) closed.abort();
  }
}

/** Says whether the question was still open. */
export function sendAnswer(client: Client, session: string, approval: string, answer: Answer): Promise<boolean> {
  return unless("not_found", client.call("approval.answer", { ...parts(answer), session, approval }));
}

/** Whatever is not a known yes is a no. */
function parts(answer: Answer): Omit<AnswerApproval, "session" | "approval"> {
  if (typeof answer === "string") return { decision: answer };
  if ("deny" in answer) return { decision: "deny", message: answer.deny };
  const isYes = "answers" in answer || "plan" in answer || "mode" in answer || "values" in answer;
  return isYes ? { ...answer, decision: "allow" } : { decision: "deny" };
}

/** Says whether the call succeeded, taking one refusal as a plain no. */
async function unless(code: ErrorCode, call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof HoronError && error.code === code) return false;
    throw error;
  }
}
