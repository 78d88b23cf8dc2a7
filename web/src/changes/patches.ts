// Fetches the patches of unfolded files: several in one request, and a file's again only when it has changed.

import { type DiffBase, type FilePatch, type GitFile, HoronError } from "@horon/sdk";
import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { invalidatePaths } from "../state/cache.ts";
import { knownPatch, MOST_PATCHES } from "../state/changedFiles.ts";
import type { Connection } from "../state/connection.ts";

type Listener = (answer: FilePatch[] | Error) => void;

/** It has one request under way, so that a file which keeps changing cannot pile them up. */
export class PatchLoader {
  readonly #connection: Connection;
  readonly #params: { cwd: string; against: DiffBase };
  readonly #waiting = new Map<string, Listener[]>();
  #isBusy = false;

  constructor(connection: Connection, cwd: string, against: DiffBase) {
    this.#connection = connection;
    this.#params = { cwd, against };
  }

  known(file: GitFile): FilePatch | undefined {
    return knownPatch(this.#connection.client, file);
  }

  /** Gives undefined if the file no longer differs. */
  load({ path, area, fingerprint }: GitFile): Promise<FilePatch | undefined> {
    return new Promise((resolve, reject) => {
      const hear: Listener = (answer) => {
        if (answer instanceof Error) return reject(answer);
        const found = answer.filter(({ file }) => file.path === path && file.area === area);
        const same = found.find(({ file }) => file.fingerprint === fingerprint);
        // The list is behind.
        if (!same) invalidatePaths(this.#connection.queries, [path]);
        resolve(same ?? found[0]);
      };
      this.#waiting.set(path, [...(this.#waiting.get(path) ?? []), hear]);
      queueMicrotask(() => void this.#drain());
    });
  }

  async #drain(): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#waiting.size > 0) {
      const batch = [...this.#waiting].slice(0, MOST_PATCHES);
      const paths = batch.map(([path]) => path);
      for (const path of paths) this.#waiting.delete(path);
      const answer = await this.#ask(paths).catch((error: Error) => error);
      for (const hear of batch.flatMap(([, listeners]) => listeners)) hear(answer);
    }
    this.#isBusy = false;
  }

  async #ask(paths: string[]): Promise<FilePatch[]> {
    const { client } = this.#connection;
    // A call would start a daemon that was stopped on purpose.
    if (client.state.status !== "connected") throw new HoronError("disconnected", "The daemon is not connected.");
    return (await client.call("git.patch", { ...this.#params, paths })).patches;
  }
}

interface Loaded {
  patch?: FilePatch;
  error?: unknown;
}

/** A patch stays while the next is on its way, so it may be of another fingerprint than `file`. */
export function usePatch(loader: PatchLoader, file: GitFile, wanted: boolean): Loaded & { reload: () => void } {
  const [loaded, setLoaded] = useState<Loaded>({});
  /** Rises when all that was asked for before is out of date. */
  const round = useRef(0);
  const reload = () => {
    const asked = round.current;
    loader.load(file).then(
      (patch) => asked === round.current && patch && setLoaded({ patch }),
      (error: unknown) => asked === round.current && setLoaded({ error }),
    );
  };
  const follow = useEffectEvent((fingerprint: string | null) => {
    const patch = fingerprint === null ? undefined : loader.known(file);
    if (fingerprint !== null && !patch) return reload();
    round.current++;
    if (patch || loaded.patch || loaded.error) setLoaded({ patch });
  });
  useLayoutEffect(() => follow(wanted ? file.fingerprint : null), [wanted, file.fingerprint]);
  return { ...loaded, reload };
}
