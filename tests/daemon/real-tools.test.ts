// Everyday tools in the sandbox, on Linux and on macOS, whose job in the workflow runs this file. No command may ask, but
// for the one host that a test allows.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import { homedir } from "node:os";
import { onTestFinished } from "vitest";
import { type Call, type Endpoint, expect, type Installation, play, test, until } from "../harness/index.ts";
import { closeServer, listen, portOf } from "../harness/loopback.ts";

/** Runs the lines in one command, which must succeed. Gives what it printed. */
async function succeeds(horon: Installation, endpoint: Endpoint, lines: string[], ...flags: string[]): Promise<string> {
  const [output = ""] = await play({ horon, endpoint }, [[...lines, 'echo "all $((1 + 1))"'].join(" && ")], flags);
  expect(output).toContain("all 2");
  expect(output).not.toMatch(/not permitted|permission denied/i);
  return output;
}

/** Serves the files of a folder beside the project. Gives its address, and the flags that allow it. */
async function serve(horon: Installation, tls?: ServerOptions) {
  const answer: RequestListener = ({ url = "" }, response) => {
    const file = `${horon.root}/served${url.split("?")[0]}`;
    if (horon.exists(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  };
  const server = tls ? createTlsServer(tls, answer) : createServer(answer);
  await listen(server);
  onTestFinished(() => closeServer(server));
  const address = `127.0.0.1:${portOf(server)}`;
  return { origin: `${tls ? "https" : "http"}://${address}`, allow: ["--allow", `host(${address})`] };
}

function outside(horon: Installation, program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd: horon.root, env: horon.env, stdio: "pipe" });
}

test("git commits, branches and fetches", async ({ horon, endpoint }) => {
  horon.commitProject();
  horon.git("clone", "--bare", ".", "../served/theirs.git");
  horon.git("-C", "../served/theirs.git", "update-server-info");
  const { origin, allow } = await serve(horon);
  const lines = ["git switch -c work", "echo a > a.txt", "git add a.txt", "git commit -m Work"];
  await succeeds(horon, endpoint, [...lines, `git fetch ${origin}/theirs.git main:theirs`], ...allow);
  expect(horon.git("log", "--format=%s", "theirs..work")).toBe("Work\n");
});

test("npm installs a package and runs the tests", async ({ horon, endpoint }) => {
  horon.write("../served/package/package.json", '{ "name": "answer", "version": "1.0.0" }');
  horon.write("../served/package/index.js", "module.exports = 42;");
  outside(horon, "tar", "-czf", "served/answer.tgz", "-C", "served", "package");
  horon.write("package.json", JSON.stringify({ scripts: { test: "node -p \"'is ' + require('answer')\"" } }));
  horon.write(`${horon.user}/.npmrc`, "audit=false\nupdate-notifier=false\nsave-prefix=~\n");
  const { origin, allow } = await serve(horon);
  const lines = ['test "$(npm config get save-prefix)" = "~"', `npm install ${origin}/answer.tgz`, "npm test"];
  expect(await succeeds(horon, endpoint, lines, ...allow)).toContain("is 42");
});

test("Python makes an environment, installs a wheel and starts workers", async ({ horon, endpoint }) => {
  const info = "answer-1.0.dist-info";
  horon.write("../answer.py", "value = 42\n");
  horon.write(`../${info}/METADATA`, "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n");
  horon.write(`../${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  horon.write(`../${info}/RECORD`, "");
  const wheel = "answer-1.0-py3-none-any.whl";
  outside(horon, "python3", "-m", "zipfile", "-c", horon.write(`../served/${wheel}`, ""), "answer.py", info);
  const script = [
    "import answer, multiprocessing, tempfile",
    'if __name__ == "__main__":',
    "    with tempfile.TemporaryFile(), multiprocessing.Pool(1) as pool:",
    '        print("is", pool.apply(abs, [-answer.value]))',
  ];
  horon.write("main.py", script.join("\n"));
  const { origin, allow } = await serve(horon);
  const install = `.venv/bin/pip install --no-index --disable-pip-version-check ${origin}/${wheel}`;
  const lines = ["python3 -m venv .venv", install, ".venv/bin/python main.py"];
  expect(await succeeds(horon, endpoint, lines, ...allow)).toContain("is 42");
});

test("cargo compiles, links and tests", async ({ horon, endpoint }) => {
  horon.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? `${homedir()}/.rustup`;
  horon.write("Cargo.toml", '[package]\nname = "answer"\nedition = "2021"\nversion = "1.0.0"\n');
  horon.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(40 + 2, 42) }\n");
  expect(await succeeds(horon, endpoint, ["cargo test --offline"])).toContain("1 passed");
});

test("Java compiles, has a temporary folder and reaches the proxy", async ({ horon, endpoint }) => {
  horon.write("../served/answer", "42");
  const { origin, allow } = await serve(horon);
  const source = `import java.net.*; import java.nio.file.*;
    class Main { public static void main(String[] args) throws Exception {
      var through = URI.create(System.getenv("http_proxy"));
      var proxy = new Proxy(Proxy.Type.HTTP, new InetSocketAddress(through.getHost(), through.getPort()));
      var bytes = URI.create(args[0]).toURL().openConnection(proxy).getInputStream().readAllBytes();
      System.out.println("is " + Files.readString(Files.write(Files.createTempFile("answer", ""), bytes)));
    } }`;
  horon.write("Main.java", source);
  const lines = ["javac Main.java", `java -cp . Main ${origin}/answer`];
  expect(await succeeds(horon, endpoint, lines, ...allow)).toContain("is 42");
});

test("curl speaks TLS through the proxy, and only to a host that is allowed", async ({ horon, endpoint }) => {
  const settings =
    "[req]\ndistinguished_name=name\nx509_extensions=uses\n[name]\n[uses]\nsubjectAltName=IP:127.0.0.1\n";
  const [config, key, cert] = [
    horon.write("../openssl.cnf", settings),
    `${horon.root}/key.pem`,
    horon.write("ca.pem", ""),
  ];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1".split(" ");
  outside(horon, "openssl", ...request, "-config", config, "-keyout", key, "-out", cert);
  horon.write("../served/answer", "is 42");
  const { origin, allow } = await serve(horon, { key: horon.read(key), cert: horon.read(cert) });
  const curl = (noProxy: string) => `curl -sS --cacert ca.pem --noproxy "${noProxy}" ${origin}/answer`;
  for (const refused of await play({ horon, endpoint }, [curl(""), curl("*")])) {
    expect(refused).toMatch(/curl: \((7|56)\)/);
  }
  expect(await succeeds(horon, endpoint, [curl("")], ...allow)).toContain("is 42");
});

test("a dev server listens, notices a change and answers the next command", async ({ horon, endpoint }) => {
  const source = `const fs = require("fs");
    let page = "first";
    fs.watch("site", () => { page = fs.readFileSync("site/page", "utf8"); });
    const server = require("http").createServer((_, response) => response.end(page));
    server.listen(0, "127.0.0.1", () => fs.writeFileSync("port", String(server.address().port)));`;
  horon.write("server.js", source);
  horon.write("site/page", "first");
  const session = ["--session", (await horon.cli(["spawn"])).stdout.trim()];
  const start: Call = ["bash", { command: "node server.js", background: true }];
  await play({ horon, endpoint }, [start], session);
  const address = `127.0.0.1:${await until("the port", () => horon.exists("port") && horon.read("port"))}`;
  // macOS has no private loopback, so there the server is a host like any other.
  const allow = process.platform === "darwin" ? ["--allow", `host(${address})`] : [];
  const get = `curl -sS http://${address}/`;
  const probe = `for try in $(seq 300); do echo second > site/page; sleep 0.1; ${get} | grep second && break; done`;
  expect(await succeeds(horon, endpoint, [probe], ...session, ...allow)).toContain("second");
});
