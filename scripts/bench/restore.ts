// What restore points cost in time, disk and memory, in a clean checkout.

import { dirname, join } from "node:path";
import { call, type Endpoint, type Installation, say } from "../../tests/harness/parts.ts";
import { daemonPids } from "./daemon.ts";
import { compare, du, median, megabytes, print, timed } from "./measure.ts";
import { fillRepository } from "./repository.ts";

const RUNS = 21;

/** Makes a point in a small repository, so that what does not depend on a project's size is counted apart. */
async function warmUp(horon: Installation, endpoint: Endpoint): Promise<void> {
  const cwd = dirname(horon.write("../small/a", "a"));
  for (const line of ["init --quiet", "add a", "commit --quiet --message=Start", "gc --quiet"]) {
    horon.git("-C", cwd, ...line.split(" "));
  }
  endpoint.script(call("bash", { command: "echo b > a" }), say("Done"));
  await horon.cli(["run", "go"], { cwd });
}

function measure(count: number) {
  return async (horon: Installation, endpoint: Endpoint): Promise<void> => {
    fillRepository(horon, count);
    const checkout = du("-sB1", join(horon.project, "packages"));
    const { client, id: session, events, prompt } = await horon.session({ mode: "workspace" });
    /** The milliseconds from each reply to the request that carries its command's result. */
    const turn = async (commands: string[]): Promise<number[]> => {
      const times: number[] = [];
      const replies = [...commands.map((command) => call("bash", { command })), say("Done")];
      endpoint.script(
        ...replies.map((reply) => () => {
          times.push(performance.now());
          return reply;
        }),
      );
      await prompt("go");
      const { status, error } = await events.next("turn_ended");
      if (status !== "completed") throw new Error(`The turn ended as ${status}: ${error?.message}`);
      return commands.map((_, at) => (times[at + 1] ?? Number.NaN) - (times[at] ?? Number.NaN));
    };
    /** Each command differs by its number, as a turn that repeats one is ended as stuck. */
    const repeat = (command: (run: number) => string) => turn(Array.from({ length: RUNS }, (_, run) => command(run)));

    const plain = median(await repeat((run) => `true ${run}`));
    const store = join(horon.home, "restore");
    if (horon.exists(store)) throw new Error("A turn that only reads has made a restore point.");
    print("A turn that only reads", `keeps nothing; ${plain.toFixed(0)} ms a command`);
    const pids = await daemonPids(horon);
    const idle = megabytes(pids);
    await warmUp(horon, endpoint);
    const memory = megabytes(pids);
    print("Memory for any first point", `${(memory - idle).toFixed(1)} MB, mostly code and threads`);
    const [first = 0] = await turn(["touch first"]);
    const own = du("-sB1", horon.project, store);
    const share = `${((100 * own) / checkout).toFixed(1)}% of ${(checkout / 1e6).toFixed(0)} MB`;
    print("The first point", `${first.toFixed(0)} ms; ${(own / 1e6).toFixed(1)} MB on disk (${share})`);

    const status = await timed(RUNS, async () => horon.git("status"));
    const added = async (command: (run: number) => string) => (await repeat(command)).map((ms) => ms - plain);
    compare("Added to a command that changes nothing", "ms", await added((run) => `sh -c true ${run}`), status);
    compare("Added to one that changes a file", "ms", await added((run) => `echo ${run} > first`), status);
    const grown = megabytes(pids) - memory;
    print("Memory for this project", `${grown.toFixed(1)} MB more, ${((grown * 1e6) / count).toFixed(0)} bytes a file`);

    await turn(["rm -rf packages .git"]);
    const [undoing = 0] = await timed(1, () => client.call("session.undo", { session }));
    print("Undoing the removal of everything", `${(undoing / 1000).toFixed(1)} s`);
    if (horon.git("status", "--short") !== "?? first\n") throw new Error("The checkout did not come back whole.");
  };
}

export const restore10k = measure(10_000);
export const restore100k = measure(100_000);
