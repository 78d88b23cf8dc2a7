// Random commands on a random tree, then undo: the project is as a copy made before. The seeds are fixed.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { playCalls } from "../harness/calls.ts";
import { call, expect, filesOf, type Installation, stateOf, test, until } from "../harness/index.ts";

const NAMES = ["a", "b", "sub", "with space", "é", ".hidden"];

class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = seed * 7919;
  }

  below(limit: number): number {
    this.#state = (this.#state * 48271) % 2147483647;
    return this.#state % limit;
  }

  pick<Item>(items: Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  path(): string {
    return `'${Array.from({ length: 1 + this.below(3) }, () => this.pick(NAMES)).join("/")}'`;
  }

  /** Many fail or do nothing, as a path is missing or of another kind. */
  command(): string {
    const [path, other, number] = [this.path(), this.path(), this.below(1000)];
    const write = `mkdir -p "$(dirname ${path})"; seq ${number} 2000 > ${path}`;
    return this.pick([
      write,
      write,
      `rm -rf ${path}; ${write}`,
      `echo ${number} >> ${path}`,
      `rm -rf ${path}`,
      `mv ${path} ${other}`,
      `cp -rP ${path} ${other}`,
      `mkdir -p ${path}`,
      `rm -rf ${path}; ln -s ${other} ${path}`,
      `chmod ${this.pick(["700", "755", "750"])} ${path}`,
      `git add ${path}`,
      `git add -A; git commit -qm ${number}`,
      `git checkout -qb b${number}`,
      `git tag t${number}`,
      `git reset -q --hard ${this.pick(["HEAD", "HEAD~1"])}`,
      `git stash ${this.pick(["-q", "-qu", "pop -q", "drop -q"])}`,
      "git clean -qfd",
      "git reflog expire --expire=now --all; git gc -q --prune=now",
    ]);
  }

  commands(count: number): string {
    return `{ ${Array.from({ length: count }, () => this.command()).join("; ")}; } 2> /dev/null; true`;
  }
}

function randomProject(horon: Installation, dice: Dice) {
  horon.commitProject();
  const last = `seq 5000 > unsaved; mkdir many; for n in $(seq 150); do echo $n > many/$n; done`;
  execFileSync("bash", ["-c", `${dice.commands(60)}; ${last}`], { cwd: horon.project, env: horon.env });
}

test.for([1, 2, 3, 4])(
  "every undo, redo and restore gives an earlier state (seed %i)",
  async (seed, { horon, endpoint }) => {
    const dice = new Dice(seed);
    randomProject(horon, dice);
    const conversation = await horon.session();
    const { client, id: session } = conversation;
    const states = [stateOf(horon)];
    for (let step = 0; step < 6; step++) {
      await playCalls(conversation, endpoint, [["bash", { command: `${dice.commands(6)}; echo ${step} > step` }]]);
      states.push(stateOf(horon));
    }
    for (const state of states.slice(0, -1).toReversed()) {
      await client.call("session.undo", { session });
      expect(stateOf(horon)).toEqual(state);
    }
    for (const state of states.slice(1)) {
      await client.call("session.redo", { session });
      expect(stateOf(horon)).toEqual(state);
    }
    for (const point of [1 + dice.below(6), 1 + dice.below(6), 1]) {
      await client.call("session.restore", { session, point });
      expect(stateOf(horon)).toEqual(states[point - 1]);
    }
  },
);

test.for([5, 6, 7])("a kill during a command or an undo loses nothing (seed %i)", async (seed, { horon, endpoint }) => {
  const dice = new Dice(seed);
  randomProject(horon, dice);
  const before = stateOf(horon);
  const { client, id: session, prompt } = await horon.session();
  endpoint.script(call("bash", { command: `${dice.commands(10)}; rm -rf many; touch ended; sleep 600` }));
  await prompt("go");
  await until("the command", () => horon.exists("ended"));
  client.close();
  await horon.killDaemon();
  const after = stateOf(horon);

  for (let round = 0; round < 4; round++) {
    const doomed = await horon.client();
    await doomed.call("session.points", { session });
    const pid = (await horon.daemonPid()) ?? Number.NaN;
    const undo = doomed.call("session.undo", { session }).catch(() => {});
    // The kill comes while files are staged, or once the first of them is in place.
    const sign =
      round % 2 ? () => !horon.exists("ended") : () => readdirSync(horon.project).some((name) => name.endsWith(".tmp"));
    await sleep(0);
    for (const limit = Date.now() + 10_000; !sign() && !horon.exists("many") && Date.now() < limit; );
    process.kill(pid, "SIGKILL");
    doomed.close();
    await undo;
    await until("the daemon's end", async () => (await horon.daemonPid()) === undefined);

    const { undo: next } = JSON.parse((await horon.cli(["restore", session, "--json"])).stdout);
    expect(stateOf(horon)).toEqual(next === null ? before : after);
    if (next !== null) await horon.cli(["undo", session]);
    expect(stateOf(horon)).toEqual(before);
    await horon.cli(["redo", session]);
  }
});

test.for([
  [8, 0],
  [9, 300_000],
  [10, 1_200_000],
])(
  "with a full store, undo is whole or refuses (seed %i, %i bytes free)",
  async ([seed = 0, free = 0], { horon, endpoint }) => {
    const dice = new Dice(seed);
    randomProject(horon, dice);
    const store = join(horon.home, "restore");
    mkdirSync(store);
    const mounts = ["--dev-bind", "/", "/", "--die-with-parent", "--size", "2000000", "--tmpfs", store];
    await horon.spawn("bwrap", [...mounts, horon.binary, "serve"]).printed(/Listening/, "stderr");
    writeFileSync(`/proc/${await horon.daemonPid()}/root${store}/filler`, Buffer.alloc(2_000_000 - free));
    const conversation = await horon.session({ mode: "full" });
    const { client, id: session, events } = conversation;
    for (let step = 0; step < 5; step++) {
      const before = filesOf(horon.project);
      await playCalls(conversation, endpoint, [["bash", { command: `${dice.commands(3)}; touch step${step}` }]]);
      const after = filesOf(horon.project);
      const refusal = await client.call("session.undo", { session }).then(
        () => undefined,
        (error: Error) => error,
      );
      expect(filesOf(horon.project)).toEqual(refusal ? after : before);
      if (refusal) {
        expect(refusal.message).toContain("no intact copy");
        expect(events.all("warning").at(-1)?.text).toMatch(/no room for a copy|cannot be written/);
      }
    }
  },
);
