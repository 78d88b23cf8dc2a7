// `test` with another computer behind sshd, and the command line pointed at it.

import { test as base, type Finished, type ProgramOptions } from "../harness/index.ts";
import { Sshd } from "../harness/sshd.ts";

type There = (args: string[], options?: ProgramOptions) => Promise<Finished>;

export const test = base.extend<{ sshd: Sshd; there: There }>({
  sshd: async ({ horon, endpoint, task }, use) => {
    const sshd = await Sshd.start(horon, endpoint);
    await use(sshd);
    if (task.result?.state === "fail") console.error(`sshd's log:\n${sshd.log}`);
    await sshd.close();
  },
  there: ({ horon, sshd }, use) => use((args, options) => horon.cli(["--host", sshd.host, ...args], options)),
});
