// A daemon that is killed in the middle of a merge or of keeping loses no work, and asking again finishes the job.

import { execFileSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { playByModel } from "../harness/attempts.ts";
import { expect, type Installation, say, test } from "../harness/index.ts";
import { until } from "../harness/until.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const edited = (...numbers: number[]) => numbers.reduce((text, line) => text.replace(`${line}`, `${line}!`), LINES);

/** Makes the call with a git that hangs once it has run a command with these words, and then kills the daemon. */
async function killAfter(
  horon: Installation,
  words: string,
  method: "worktree.merge" | "attempts.keep",
  session: string,
) {
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const reached = join(horon.root, "reached");
  const hang = `touch ${reached}; while kill -0 $PPID; do sleep 0.1; done`;
  const script = `#!/bin/sh\n${git} "$@"; code=$?\ncase "$*" in *"${words}"*) ${hang};; esac\nexit $code\n`;
  const wrapper = horon.writeProgram(join(horon.root, "bin", "git"), script);
  const client = await horon.client({ PATH: dirname(wrapper) + delimiter + horon.env.PATH });
  const failing = expect(client.call(method, { session })).rejects.toThrow();
  await until("git to get there", () => horon.exists(reached));
  await horon.killDaemon();
  await failing;
}

/** Two attempts that started from a change to line 1. The first has since changed line 5, and the person line 9. */
async function diverge(horon: Installation) {
  horon.write("a.txt", LINES);
  horon.write("old.txt", "old\n");
  horon.commitProject();
  horon.write("a.txt", edited(1));
  const client = await horon.client();
  const attempts = [{ model: "big" }, { model: "small" }];
  const started = await client.call("attempts.start", { cwd: horon.project, attempts, text: "Go", with_changes: true });
  const { id: session = "", cwd = "" } = started.attempts[0]?.session ?? {};
  await until("the attempt to end", async () => (await client.call("session.get", { session })).info.last_turn);
  horon.write(join(cwd, "a.txt"), edited(1, 5));
  horon.git("-C", cwd, "mv", "old.txt", "new.txt");
  horon.git("-C", cwd, "commit", "--all", "--message=Work");
  horon.write("a.txt", edited(1, 9));
  return session;
}

test.for([
  ["worktree.merge", "read-tree -m -u", " M a.txt\n"],
  ["worktree.merge", "--index-info", " M a.txt\n"],
  ["worktree.merge", "update-ref", " M a.txt\n"],
  ["attempts.keep", "read-tree -m -u", " M a.txt\n D old.txt\n?? new.txt\n"],
] as const)("%s that is cut off after %s", async ([method, words, status], { horon, endpoint }) => {
  playByModel(endpoint, { big: [say("Done.")], small: [say("Done.")] });
  const session = await diverge(horon);
  await killAfter(horon, words, method, session);
  await (await horon.client()).call(method, { session });
  expect(horon.read("a.txt")).toBe(edited(1, 5, 9));
  expect(horon.git("status", "--porcelain")).toBe(status);
});
