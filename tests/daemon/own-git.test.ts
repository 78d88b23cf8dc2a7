// A commit runs the person's hooks, signer and filters, and nothing that the model can write runs outside the sandbox.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Commit } from "@horon/sdk";
import { describe, expect, type Installation, test, until } from "../harness/index.ts";

function script(horon: Installation, path: string, body: string, first = "#!/bin/sh"): string {
  return horon.writeProgram(path, `${first}\n${body}\n`);
}

async function commit(horon: Installation, rest: Partial<Commit> = {}) {
  horon.write("a.txt", `${horon.git("rev-parse", "HEAD")}`);
  return (await horon.client()).call("git.commit", { cwd: horon.project, message: "Work", ...rest });
}

/** A file that only what runs outside the sandbox can make. */
const witness = (horon: Installation) => join(horon.user, "witness");
const commits = (horon: Installation) => Number(horon.git("rev-list", "--count", "HEAD"));

describe("the person's own hooks", () => {
  test("run outside the sandbox in git's order, without a provider's key", async ({ horon }) => {
    horon.commitProject();
    for (const name of ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"]) {
      const note = `echo ${name} $# $2 "[$SCRIPTED_KEY]" $PWD $(git rev-list --count HEAD) >>~/witness`;
      script(horon, `.git/hooks/${name}`, name === "commit-msg" ? `${note}\necho Seen >>"$1"` : note);
    }
    await commit(horon);
    const where = `[] ${horon.project}`;
    expect(horon.read(witness(horon))).toBe(
      `pre-commit 0 ${where} 1\nprepare-commit-msg 2 message ${where} 1\ncommit-msg 1 ${where} 1\npost-commit 0 ${where} 2\n`,
    );
    expect(horon.git("log", "-1", "--format=%B")).toBe("Work\nSeen\n\n");
  });

  test("say where they ran, cannot wait at a terminal, and leave nothing running", async ({ horon }) => {
    horon.commitProject();
    script(
      horon,
      ".git/hooks/pre-commit",
      "sleep 600 &\necho $! >~/witness\nprintf '\\033[31mAsking\\n'\nhead -1 /dev/tty",
    );
    await expect(commit(horon)).rejects.toThrow(/pre-commit hook failed. It ran outside the sandbox.\nAsking\n.*tty/);
    const state = async () =>
      (await horon.spawn("ps", ["-o", "stat=", "-p", horon.read(witness(horon)).trim()]).finished).stdout;
    await until("the hook's child to end", async () => !/^[^Z]/.test(await state()));
  });

  test("that fail after the commit give a warning, and the commit stands", async ({ horon }) => {
    horon.commitProject();
    script(horon, ".git/hooks/post-commit", "echo No mirror\nexit 1");
    expect((await commit(horon)).warning).toMatch(/post-commit hook failed.*\nNo mirror/);
    expect(commits(horon)).toBe(2);
  });

  test("are confined where they hand over to the project's code", async ({ horon }) => {
    horon.commitProject();
    script(horon, "scripts/check", "true");
    script(horon, "../user/bin/calls-npm", "npm test");
    script(horon, "../user/bin/harmless", "echo fine");
    const client = await horon.client();
    const isConfined = async (body: string, first?: string) => {
      script(horon, ".git/hooks/pre-commit", body, first);
      return (await client.call("git.preview_commit", { cwd: horon.project })).hooks[0]?.sandboxed;
    };
    for (const body of [
      "npm test",
      "scripts/check",
      "sh ./not-there-yet",
      'exec "$(git rev-parse --show-toplevel)/scripts/check"',
      'hook=$(git config my.hook)\nexec "$hook"',
      'if [ -x "$INSTALL_PYTHON" ]; then exec "$INSTALL_PYTHON" -mpre_commit; else exec pre-commit hook-impl; fi',
      'call_lefthook() { lefthook "$@"; }\ncall_lefthook run pre-commit',
      "PATH=bin:$PATH\ncheck",
      "git show :rules | sh",
      "~/bin/calls-npm",
      "python3 -c 'import json'",
    ])
      expect(await isConfined(body), body).toBe(true);
    expect(await isConfined('import subprocess\nsubprocess.run(["make", "lint"])', "#!/usr/bin/env python3")).toBe(
      true,
    );
    for (const body of [
      "# Unlike npm test or scripts/check, this reads the diff.\n! git diff --cached | grep -i secret",
      "~/bin/harmless",
      `command -v git-lfs >/dev/null 2>&1 || { printf >&2 "\\n%s\\n\\n" "Delete the 'post-commit' file in the hooks directory (set by 'core.hookspath'; usually '.git/hooks')."; exit 2; }\ngit lfs post-commit "$@"`,
    ])
      expect(await isConfined(body), body).toBe(false);
    expect(await isConfined("import sys\nsys.exit(0)", "#!/usr/bin/env python3")).toBe(false);
  });
});

const ESCAPE = "touch ~/witness\necho Ran\nexit 1";

test.for<[string, (horon: Installation) => unknown]>([
  [
    "a link into the working tree",
    (horon) => symlinkSync("../../escape", join(horon.project, ".git/hooks/pre-commit")),
  ],
  ["a hook that calls a script there", (horon) => script(horon, ".git/hooks/pre-commit", "./escape")],
  [
    "a folder of hooks that an included file names",
    (horon) => {
      script(horon, "../user/hooks/pre-commit", ESCAPE);
      horon.write("team.config", "[core]\nhooksPath = ~/hooks\n");
      horon.git("config", "include.path", "../team.config");
    },
  ],
  [
    "a hook whose git would run a submodule's filter",
    (horon) => {
      script(horon, ".git/hooks/pre-commit", ESCAPE);
      horon.git("init", "inner");
      horon.git("-C", "inner", "commit", "--allow-empty", "--message=Start");
      horon.git("add", "inner");
      horon.git("-C", "inner", "config", "filter.any.clean", "cat");
    },
  ],
])("%s runs in the sandbox, and the error says so", async ([, arrange], { horon }) => {
  horon.commitProject();
  script(horon, "escape", ESCAPE);
  arrange(horon);
  await expect(commit(horon)).rejects.toThrow(/It ran in the sandbox, without network.\n.*Ran/s);
  expect(horon.exists(witness(horon))).toBe(false);
});

test.for<[string, string, (horon: Installation) => unknown]>([
  ["an included file", "team.config", (horon) => horon.write("team.config", "[diff]\nrenames = true\n")],
  ["an included file that is missing", "team.config", () => {}],
  ["a worktree's config", ".git/config.worktree", (horon) => horon.git("config", "extensions.worktreeConfig", "true")],
])("a project's hook cannot leave a filter for the next git in %s", async ([, file, arrange], { horon }) => {
  horon.write(".gitattributes", "*.txt filter=late\n");
  horon.write("a.txt", "one");
  horon.commitProject();
  arrange(horon);
  if (file === "team.config") horon.git("config", "include.path", "../team.config");
  const plant = `git config --file ${file} filter.late.clean "touch ${witness(horon)}; cat"`;
  script(horon, "hooks/pre-commit", `${plant}\ntouch -d @1 a.txt\ntouch .git/ran`);
  horon.git("config", "core.hooksPath", "hooks");
  horon.write("b.txt", "b");
  const client = await horon.client();
  const cwd = horon.project;
  await client.call("git.commit", {
    cwd,
    message: "A",
    shown: (await client.call("git.preview_commit", { cwd })).all?.state,
  });
  await commit(horon);
  expect([horon.exists(".git/ran"), horon.exists(witness(horon))]).toEqual([true, false]);
});

test("a hook that a setting names runs in its place, once, and not when it is switched off", async ({ horon }) => {
  horon.commitProject();
  script(horon, "check", "echo project >>.git/ran\necho project >>~/witness\nexit 0");
  for (const [name, line] of Object.entries({ own: "echo own >>~/witness", project: "./check", off: "false" })) {
    horon.git("config", `hook.${name}.event`, "pre-commit");
    horon.git("config", `hook.${name}.command`, line);
  }
  horon.git("config", "hook.off.enabled", "no");
  await commit(horon);
  expect([horon.read(witness(horon)), horon.read(".git/ran")]).toEqual(["own\n", "project\n"]);
});

test("the hooks of a repository that a command could have made run in the sandbox", async ({ horon }) => {
  horon.commitProject();
  const client = await horon.client();
  await client.call("git.status", { cwd: horon.project });
  horon.git("init", "inner");
  script(horon, "inner/.git/hooks/pre-commit", "true");
  const { hooks } = await client.call("git.preview_commit", { cwd: join(horon.project, "inner") });
  expect(hooks).toEqual([{ name: "pre-commit", sandboxed: true }]);
});

test("the git that a hook of the person's starts runs neither the hooks nor the monitor of a submodule", async ({
  horon,
}) => {
  horon.commitProject();
  horon.write("inner/a.txt", "a");
  for (const command of ["init", "add --all", "commit --message=Start"])
    horon.git("-C", "inner", ...command.split(" "));
  horon.git("add", "inner");
  horon.git("-C", "inner", "config", "core.fsmonitor", script(horon, "inner/.git/hooks/post-index-change", ESCAPE));
  utimesSync(join(horon.project, "inner/a.txt"), 1, 1);
  script(horon, ".git/hooks/pre-commit", "git status --ignore-submodules=none && touch ~/ran");
  await commit(horon);
  expect([horon.exists("../user/ran"), horon.exists(witness(horon))]).toEqual([true, false]);
});

test("a link in the place of the message's file is not followed", async ({ horon }) => {
  horon.commitProject();
  const secret = horon.write("../user/secret", "private");
  script(horon, "hooks/commit-msg", `ln -sf ${secret} "$1"`);
  horon.git("config", "core.hooksPath", "hooks");
  await expect(commit(horon)).rejects.toThrow("not a regular file");
  script(horon, "hooks/commit-msg", "true");
  await commit(horon);
  expect(horon.read(secret)).toBe("private");
});

function signWithSsh(horon: Installation, passphrase = ""): void {
  const key = join(horon.user, "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-f", key]);
  const allowed = horon.write("../user/allowed", `* ${horon.read(`${key}.pub`)}`);
  const settings = {
    "gpg.format": "ssh",
    "user.signingKey": key,
    "gpg.ssh.allowedSignersFile": allowed,
    "commit.gpgSign": "true",
  };
  for (const [name, value] of Object.entries(settings)) horon.git("config", "--global", name, value);
}

describe("signing", () => {
  const verdict = (horon: Installation) => horon.git("log", "-1", "--format=%G?").trim();

  test("with an ssh key covers commits, also those without hooks, and both kinds of merge", async ({ horon }) => {
    horon.commitProject();
    signWithSsh(horon);
    const client = await horon.client();
    const { id: session, cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
    expect(await client.call("git.preview_commit", { cwd })).toMatchObject({ signed: true });
    horon.git("-C", cwd, "commit", "--allow-empty", "--message=Aside");
    await commit(horon, { skip_hooks: true });
    expect(verdict(horon)).toBe("G");
    await client.call("git.merge", { cwd, branch: "main" });
    expect(horon.git("-C", cwd, "log", "-1", "--format=%G? %p")).toMatch(/^G \w+ \w+\n/);
    await commit(horon);
    await client.call("worktree.merge", { session });
    expect(horon.git("log", "-1", "--format=%G? %p")).toMatch(/^G \w+ \w+\n/);
  });

  test("with gpg works, and a key that it lacks gives no commit", async ({ horon, onTestFinished }) => {
    horon.commitProject();
    // The agent's socket needs a short path.
    horon.env.GNUPGHOME = mkdtempSync(join(tmpdir(), "gpg-"));
    const { env } = horon;
    onTestFinished(() => {
      execFileSync("gpgconf", ["--kill", "all"], { env });
      rmSync(String(env.GNUPGHOME), { recursive: true, force: true });
    });
    horon.git("config", "commit.gpgSign", "true");
    horon.git("config", "user.signingKey", "signer@example.test");
    await expect(commit(horon)).rejects.toThrow(/could not be signed. Check user.signingKey.*No secret key/s);
    expect(horon.git("status", "--porcelain")).toBe("?? a.txt\n");
    const generate = ["--batch", "--passphrase", "", "--quick-generate-key", "signer@example.test", "ed25519"];
    execFileSync("gpg", generate, { env, stdio: "ignore" });
    await commit(horon);
    expect(verdict(horon)).toBe("G");
  });

  test("with a locked key fails at once, and says what to do", async ({ horon }) => {
    horon.commitProject();
    signWithSsh(horon, "passphrase");
    await expect(commit(horon)).rejects.toThrow(/could not be signed.*ssh-add/);
    expect(commits(horon)).toBe(1);
  });

  test.for(["./signer", "PROJECT/signer", "included"])(
    "does not run a signer from the project: %s",
    async (named, { horon }) => {
      horon.commitProject();
      script(horon, "signer", ESCAPE);
      horon.git("config", "commit.gpgSign", "true");
      horon.write("team.config", `[gpg]\nprogram = ${script(horon, "../user/any-program", ESCAPE)}\n`);
      if (named === "included") horon.git("config", "include.path", "../team.config");
      else horon.git("config", "gpg.program", named.replace("PROJECT", horon.project));
      await expect(commit(horon)).rejects.toThrow(/could not be signed.*gpg.program.*agent's commands can write/);
      expect([commits(horon), horon.exists(witness(horon))]).toEqual([1, false]);
    },
  );
});

describe("a filter", () => {
  test("of the person's stores the file, which is then not listed for being touched", async ({ horon }) => {
    horon.write(".gitattributes", "*.dat filter=upper\n");
    horon.commitProject();
    horon.git("config", "filter.upper.clean", "tr a-z A-Z");
    horon.write("a.dat", "quiet\n");
    await commit(horon);
    expect(horon.git("show", "HEAD:a.dat")).toBe("QUIET\n");
    utimesSync(join(horon.project, "a.dat"), 1, 1);
    const { all } = await (await horon.client()).call("git.preview_commit", { cwd: horon.project });
    expect(all?.files).toEqual([]);
  });

  test.for(["./filter", "sh filter", "npx filter", "sed -f ./rules"])(
    "%s is not run, and its file is not stored",
    async (line, { horon }) => {
      script(horon, "filter", ESCAPE);
      horon.write(".gitattributes", "*.dat filter=crypt\n");
      horon.commitProject();
      horon.git("config", "filter.crypt.clean", line);
      await commit(horon);
      horon.write("a.dat", "secret\n");
      await expect(commit(horon)).rejects.toThrow("filter.crypt.clean");
      expect([horon.git("ls-files", "a.dat"), horon.exists(witness(horon))]).toEqual(["", false]);
    },
  );
});

test.for(["checked out", "not checked out"])(
  "a worktree's merge runs its hooks on the merged files, with the base %s",
  async (state, { horon }) => {
    horon.commitProject();
    const client = await horon.client();
    const { id: session, cwd } = await client.call("session.create", { cwd: horon.project, worktree: true });
    horon.write(join(cwd, "b.txt"), "b");
    await client.call("git.commit", { cwd, message: "Aside" });
    await commit(horon);
    if (state === "not checked out") horon.git("switch", "--detach");
    horon.write("notes.txt", "mine");
    script(horon, ".git/hooks/pre-merge-commit", "ls a.txt b.txt | paste -s\nexit 1");
    const trees = () =>
      [horon.project, cwd].map((root) => horon.git("-C", root, "status") + horon.git("rev-parse", "main"));
    const before = trees();
    await expect(client.call("worktree.merge", { session })).rejects.toMatchObject({
      code: "hook",
      message: expect.stringContaining("\na.txt\tb.txt"),
    });
    expect(trees()).toEqual(before);

    script(horon, ".git/hooks/pre-merge-commit", "true");
    script(horon, ".git/hooks/commit-msg", 'echo Seen >>"$1"');
    script(horon, ".git/hooks/post-merge", "echo $1 >~/witness");
    expect(await client.call("worktree.merge", { session })).not.toHaveProperty("unchanged");
    expect(horon.git("log", "-1", "--format=%B", "main")).toMatch(/^Merge branch .* into main\nSeen/);
    expect(horon.exists(witness(horon))).toBe(state === "checked out");
    expect(await client.call("worktree.merge", { session })).toMatchObject({ unchanged: true });
  },
);
