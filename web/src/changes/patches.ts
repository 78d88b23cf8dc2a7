// Fetches the patches of unfolded files: several in one request, and a file's again only when it has changed.

import { type DiffBase, type FilePatch, type GitFile, HoronError } from "@horon/sdk";
import { useEffect, useEffectEvent, useState } from "react";
import { invalidatePaths } from "../state/cache.ts";
import type { Connection } from "../state/connection.ts";

/** The most that `git.patch` takes. */
const PATHS_AT_ONCE = 20;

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
      const batch = [...this.#waiting].slice(0, PATHS_AT_ONCE);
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
  const reload = () => {
    loader.load(file).then(
      (patch) => setLoaded((earlier) => ({ patch: patch ?? earlier.patch })),
      (error: unknown) => setLoaded({ error }),
    );
  };
  const follow = useEffectEvent((_fingerprint: string) => reload());
  useEffect(() => {
    if (wanted) follow(file.fingerprint);
    else setLoaded((earlier) => (earlier.patch || earlier.error ? {} : earlier));
  }, [wanted, file.fingerprint]);
  return { ...(wanted ? loaded : {}), reload };
}
