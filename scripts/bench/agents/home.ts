// One agent in a throwaway home, with an endpoint of its own, and the processes that it has started there.

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Endpoint, Installation, until } from "../../../tests/harness/parts.ts";
import { megabytes, sum } from "../measure.ts";
import { allProcesses, unlessEnded } from "../processes.ts";
import type { Startable } from "./agents.ts";

export class Home<Agent extends Startable> {
  readonly agent: Agent;
  readonly endpoint: Endpoint;
  /** Its folders and its environment, whichever agent it is. */
  readonly installation: Installation;
  readonly command: string[];

  private constructor(agent: Agent, endpoint: Endpoint) {
    this.agent = agent;
    this.endpoint = endpoint;
    this.installation = new Installation(endpoint);
    const terminal = { TERM: "xterm-256color", COLORTERM: "truecolor", SHELL: "/bin/bash" };
    Object.assign(this.installation.env, terminal, { DO_NOT_TRACK: "1" });
    this.installation.write("README.md", "# Project\n");
    this.installation.commitProject();
    this.command = agent.setUp(this.installation, endpoint);
  }

  /** Gives each agent a home for as long as the work takes. */
  static async lend<Agent extends Startable>(
    agents: Agent[],
    work: (homes: Home<Agent>[]) => Promise<void>,
  ): Promise<void> {
    const homes: Home<Agent>[] = [];
    try {
      for (const agent of agents) {
        const endpoint = await Endpoint.start();
        endpoint.strict = false;
        homes.push(new Home(agent, endpoint));
      }
      await work(homes);
    } finally {
      for (const home of homes) {
        await home.endAll();
        await home.installation.dispose();
        await home.endpoint.close();
      }
    }
  }

  /** They are known by this home in their environment, as a daemon leaves its parent and its group. Their children count too. */
  pids(): number[] {
    const isMarked = (pid: number): boolean => {
      try {
        return readFileSync(`/proc/${pid}/environ`).includes(`HOME=${this.installation.user}\0`);
      } catch {
        // It has ended since the listing, or is another user's.
        return false;
      }
    };
    const all = allProcesses();
    const ours = new Set(all.map(({ pid }) => pid).filter(isMarked));
    for (const member of ours) {
      for (const { pid, parent } of all) if (parent === member) ours.add(pid);
    }
    return [...ours];
  }

  /** The memory of all its processes. One that ends meanwhile counts for nothing. */
  megabytes(): number {
    const total = sum(this.pids().map((pid) => unlessEnded(() => megabytes([pid])) || 0));
    if (total === 0) throw new Error(`No process of ${this.agent.name} is running.`);
    return total;
  }

  /** Asks first, and removes the sockets that are left, so that the next start has no crash to recover from. */
  async endAll(): Promise<void> {
    const patience = performance.now() + 5_000;
    const asked = new Set<number>();
    await until(`the end of ${this.agent.name}'s processes`, () => {
      const pids = this.pids();
      for (const pid of pids) {
        if (performance.now() > patience) signal(pid, "SIGKILL");
        else if (!asked.has(pid)) signal(pid, "SIGTERM");
        asked.add(pid);
      }
      return pids.length === 0;
    });
    const { runtime } = this.installation;
    for (const name of readdirSync(runtime)) rmSync(join(runtime, name), { recursive: true });
  }
}

/** Who goes first changes from round to round, so that nobody always follows the same one. */
export function inTurn<One>(all: One[], round: number): One[] {
  const first = round % all.length;
  const order = [...all.slice(first), ...all.slice(0, first)];
  return Math.floor(round / all.length) % 2 === 0 ? order : order.reverse();
}

function signal(pid: number, name: NodeJS.Signals): void {
  unlessEnded(() => process.kill(pid, name));
}
