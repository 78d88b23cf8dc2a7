// The prompts for one computer that it has not confirmed. Each is on this device's disk before it leaves the composer,
// and stays until a channel has carried it. If that takes long it also goes as a letter: its id makes it count once.

import { HoronError, type Prompt } from "@horon/sdk";
import { get, set } from "idb-keyval";
import { createStore, type StoreApi } from "zustand";
import { extendDraft } from "../composer/drafts.ts";
import { noteSending } from "../composer/send.ts";
import { fitsInLetter, type Peer, reasonOf, sendLetter } from "../relay/index.ts";
import type { Connection } from "../state/connection.ts";
import { isShown } from "../state/view.ts";
import { reportFailure } from "../ui/notices.ts";
import type { Device } from "./device.ts";
import { usePaired } from "./paired.ts";

export interface Unsent {
  prompt: Prompt;
  /** Once it may have left the device, it cannot be taken back. `posted` means that the relay holds it. */
  stage: "held" | "left" | "posted";
}

/** A computer that has just gone to sleep still seems to be online. */
const PATIENCE_MS = 1_500;
const NO_ANSWER: HoronError["code"][] = ["unavailable", "disconnected", "closed", "reloading"];

const MAY_HAVE_RUN = new HoronError(
  "not_found",
  "Its session was deleted or is no longer shared. The message may have run before that.",
);

export const outboxKey = (computer: string) => `outbox:${computer}`;

export async function readOutbox(computer: string): Promise<Unsent[]> {
  return (await get<Unsent[]>(outboxKey(computer))) ?? [];
}

export class Outbox {
  readonly store: StoreApi<Unsent[]>;
  readonly #device: Device;
  readonly #computer: Peer;
  readonly #connection: Connection;
  /** Each way carries one prompt at a time, and all in order, so that none overtakes another. */
  #delivering = Promise.resolve();
  #posting = Promise.resolve();

  constructor(device: Device, computer: Peer, connection: Connection, unsent: Unsent[]) {
    this.store = createStore(() => unsent);
    this.#device = device;
    this.#computer = computer;
    this.#connection = connection;
    connection.client.onState(() => this.#flush());
  }

  async add(prompt: Prompt): Promise<void> {
    try {
      await this.#change((all) => [...all, { prompt, stage: "held" }]);
    } catch (error) {
      this.store.setState((all) => without(all, prompt), true);
      throw error;
    }
    this.#flush();
  }

  /** Puts a prompt back into the draft that it came from, or into a new session's if that one has gone. */
  async takeBack(prompt: Prompt, session: string | null = prompt.session): Promise<void> {
    extendDraft(this.#connection.keyOf(session), { text: prompt.text, images: prompt.images?.map(({ data }) => data) });
    await this.#change((all) => without(all, prompt));
  }

  #flush(): void {
    if (this.store.getState().length === 0) return;
    this.#delivering = this.#delivering.then(() => this.#deliver()).catch(reportFailure);
    const { id } = this.#computer;
    const due = this.store.getState().map(({ prompt }) => prompt);
    const post = () => {
      this.#posting = this.#posting.then(() => this.#post(due)).catch(reportFailure);
    };
    if (this.#device.relay.obstacle(id)?.reason === "asleep") post();
    else setTimeout(post, PATIENCE_MS);
  }

  async #deliver(): Promise<void> {
    const { client, call } = this.#connection;
    for (;;) {
      const [first] = this.store.getState();
      if (!first || client.state.status !== "connected") return;
      const { prompt } = first;
      if (first.stage === "held") await this.#mark(prompt, "left");
      const error = await call("session.prompt", prompt).then(
        () => undefined,
        (error: HoronError) => error,
      );
      if (!error) await this.#change((all) => without(all, prompt));
      else if (NO_ANSWER.includes(error.code)) return;
      else if (error.code === "not_found" && first.stage !== "held") await this.#refused(prompt, MAY_HAVE_RUN);
      else await this.#refused(prompt, error);
    }
  }

  async #refused(prompt: Prompt, error: HoronError): Promise<void> {
    const { id, keyOf } = this.#connection;
    const session = error.code === "not_found" ? null : prompt.session;
    await this.takeBack(prompt, session);
    noteSending(keyOf(session), { error });
    const draft = session === null ? "the draft of a new session" : "its session's draft";
    if (!isShown(id, session)) reportFailure(`A message that waited is now ${draft}. ${error.message}`);
  }

  async #post(due: Prompt[]): Promise<void> {
    const { relay, identity } = this.#device;
    const { client } = this.#connection;
    for (const prompt of due) {
      const stage = this.store.getState().find((unsent) => unsent.prompt === prompt)?.stage;
      if (!stage || stage === "posted") continue;
      const obstacle = relay.obstacle(this.#computer.id);
      if (obstacle && obstacle.reason !== "asleep") return;
      if (reasonOf(client.state.error) === "unpaired" || client.state.status === "closed") return;
      const time = Math.max(Date.now(), usePaired.getState().lastLetter + 1);
      if (!fitsInLetter({ time, prompt })) return;
      usePaired.setState({ lastLetter: time });
      await this.#mark(prompt, "left");
      try {
        await sendLetter(relay, identity, this.#computer, { time, prompt });
      } catch {
        // It is still listed as waiting on this device, and each attempt to connect tries it again.
        return;
      }
      await this.#mark(prompt, "posted");
    }
  }

  #mark(prompt: Prompt, stage: Unsent["stage"]): Promise<void> {
    return this.#change((all) => all.map((unsent) => (unsent.prompt === prompt ? { prompt, stage } : unsent)));
  }

  async #change(change: (all: Unsent[]) => Unsent[]): Promise<void> {
    // The computer was forgotten, and nothing about it may be stored again.
    if (this.#connection.client.state.status === "closed") return;
    this.store.setState(change, true);
    await set(outboxKey(this.#computer.id), this.store.getState());
  }
}

const without = (all: Unsent[], prompt: Prompt) => all.filter((unsent) => unsent.prompt !== prompt);
