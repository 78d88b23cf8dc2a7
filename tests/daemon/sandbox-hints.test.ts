// The model is told of the sandbox only when that was the cause, and then of the least that would help.

import { execFileSync } from "node:child_process";
import { expect, play, test } from "../harness/index.ts";

test("a failure that the sandbox did not cause gets no hint", async ({ horon, endpoint }) => {
  horon.write("log", "Read-only file system: '/etc/x'\nCould not resolve host: a.test\nPermission denied\n");
  horon.write("script", "");
  const lines = [
    "cat missing",
    "cat ~/missing /no/such/file",
    "no-such-program",
    "./script",
    "exit 2",
    "grep -c . log /dev/null; cat log",
    "python3 -c 'import missing'",
    `node -e 'require("missing")'`,
    "curl -sS http://127.0.0.1:1",
    "git status",
    "kill -0 99999",
    "cd ~ && pwd && cat missing",
    "test -d ~ && true /var/log",
  ];
  const results = await play({ horon, endpoint }, lines);
  expect(results.filter((result) => /sandbox|access=/.test(result))).toEqual([]);
});

test("each hint names the narrowest way", async ({ horon, endpoint }) => {
  horon.write(`${horon.root}/lib/index.js`, "");
  horon.write(`${horon.user}/.aws/config`, "");
  for (const file of ["frozen/a", "web/.envrc", `${horon.user}/.bashrc`]) horon.write(file, "");
  horon.configure({ tables: '[permissions]\ndeny = ["write(frozen)"]' });
  horon.commitProject();
  const lib = `${horon.root}/lib`;
  const cases = [
    ["ls ../lib", `${lib} is outside the sandbox. The user can add its folder (--add-dir ${lib}:ro)`],
    [`node -e 'require("${lib}")'`, `--add-dir ${lib}:ro`],
    ["cat ~/.aws/config", `.aws/config holds keys or Horon's own files. Only access="full" has it.`],
    ["cat ~/.bashrc", ".bashrc is outside the sandbox. To look at it, use read, which asks the user.]"],
    ["echo > ../lib/new", `(--add-dir ${lib})`],
    ["mv web other", "web holds a protected file"],
    ["touch /usr/x", '/usr/x is read-only in the sandbox. Changing it needs access="full".'],
    ["echo > frozen/a", `A deny rule covers ${horon.project}/frozen/a. Do not work around this.`],
    ["echo > .git/hooks/pre-commit", "pre-commit is protected"],
    ["curl -sS --noproxy '*' http://a.test", 'Have it use $HTTPS_PROXY, or use access="network".'],
  ];
  const lines = cases.map(([line = ""]) => line);
  expect(await play({ horon, endpoint }, lines)).toEqual(cases.map(([, hint = ""]) => expect.stringContaining(hint)));
  const [reading] = await play({ horon, endpoint }, ["touch ./a"], ["--mode", "read-only"]);
  expect(reading).toContain("[Exit code 1. The session is read-only, so the project cannot be changed.]");
});

test("a signed commit is sent to the keys, and not to the network", async ({ horon, endpoint }) => {
  horon.commitProject();
  const key = horon.write(`${horon.user}/.ssh/note`, "").replace("note", "id");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  for (const setting of [
    ["gpg.format", "ssh"],
    ["user.signingKey", key],
    ["commit.gpgSign", "true"],
  ]) {
    horon.git("config", "--global", ...setting);
  }
  const command = "git commit -q --allow-empty -m Signed";
  const results = await play(
    { horon, endpoint },
    [command, ["bash", { command, access: "full" }]],
    ["--allow", "full"],
  );
  expect(results[0]).toMatch(
    /\[Exit code 128\. The sandbox is without the user's signing keys\. This needs access="full"\.\]$/,
  );
  expect(horon.git("cat-file", "commit", "HEAD")).toContain("BEGIN SSH SIGNATURE");
});
