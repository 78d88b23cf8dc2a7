// What the tests of restore points share.

import type { Installation } from "../harness/index.ts";

/** A repository with history, a stash, staged, unstaged and untracked work, and a `.env`. */
export function dayOfWork(horon: Installation) {
  horon.write(".gitignore", ".env\nnode_modules\n");
  horon.write("src/a.txt", "one\n");
  horon.write("src/b.txt", "bee\n");
  horon.commitProject();
  horon.git("gc", "--quiet");
  horon.write("src/a.txt", "one\ntwo\n");
  horon.git("commit", "-am", "Second");
  horon.git("branch", "idea");
  horon.write("src/b.txt", "stashed\n");
  horon.git("stash");
  horon.write("src/b.txt", "staged\n");
  horon.git("add", "src/b.txt");
  horon.write("src/b.txt", "unstaged\n");
  horon.write("notes.txt", "untracked\n");
  horon.write(".env", "TOKEN=k3Jx9Qw7Zp2Lm8Vt\n");
}

export async function latestSession(horon: Installation): Promise<string> {
  return JSON.parse((await horon.cli(["sessions", "list", "--json"])).stdout)[0].id;
}
