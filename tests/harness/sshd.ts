// Another computer: a real sshd on loopback, with a second installation behind it. Each connection gets an `sshd -i` of
// its own, so that a test can cut or stall it. The keys and configs are the test's, and no real ~/.ssh is read.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { locate } from "../../scripts/packages.js";
import type { Endpoint } from "./endpoint.ts";
import { Installation } from "./installation.ts";
import { listen, portOf } from "./loopback.ts";

/** The other computer's value of `SCRIPTED_KEY`. Only its login shell knows it. */
export const REMOTE_KEY = "remote-key-c41d7a02f6";

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The absolute path of a program. */
export function findProgram(name: string): string {
  const found = locate(name);
  if (!found) throw new Error(`${name} is missing: \`npm test\` installs it.`);
  return found;
}

export class Sshd {
  /** The name that the local installation's ssh config gives it. */
  readonly host = "box";
  /** Its project, home and daemon are the other computer's. It uses the same endpoint, with `REMOTE_KEY`. */
  readonly remote: Installation;
  /** How many connections have come, also while it was down. */
  connections = 0;
  /** What sshd has logged. */
  log = "";
  readonly #local: Installation;
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #open = new Map<Socket, ChildProcess>();
  #isDown = false;
  #installed = "";

  private constructor(local: Installation, endpoint: Endpoint) {
    this.#local = local;
    this.remote = new Installation(endpoint);
  }

  /** Sets `HORON_SSH` in `local.env`, so start this before the programs that are to use it. */
  static async start(local: Installation, endpoint: Endpoint): Promise<Sshd> {
    const sshd = new Sshd(local, endpoint);
    await listen(sshd.#server);
    sshd.#setUpServer();
    sshd.#setUpClient();
    return sshd;
  }

  /** A file in the local installation's ~/.ssh: `config`, `known_hosts` or `key`. */
  clientFile(name: string): string {
    return join(this.#local.user, ".ssh", name);
  }

  /** Writes the local ssh config anew. These lines come first, and so win. */
  configureClient(...lines: string[]): void {
    const settings = [
      "HostName 127.0.0.1",
      `Port ${portOf(this.#server)}`,
      `User ${userInfo().username}`,
      `IdentityFile ${this.clientFile("key")}`,
      "IdentitiesOnly yes",
      "IdentityAgent none",
      `UserKnownHostsFile ${this.clientFile("known_hosts")}`,
      "GlobalKnownHostsFile /dev/null",
      "KexAlgorithms curve25519-sha256",
    ];
    // Every name leads here, so that no test can reach another host.
    const config = [...lines, `Host ${this.host}`, `HostKeyAlias ${this.host}`, "Host *", ...settings, ""];
    this.#local.write(this.clientFile("config"), config.join("\n"));
  }

  /** Chooses the other computer's login shell. As under a real sshd, it starts with a poor path and no keys. */
  setShell(shell: string): void {
    const { HOME, HORON_AGENT_RUNTIME_DIR, LANG } = this.remote.env;
    const env = Object.entries({ HOME, HORON_AGENT_RUNTIME_DIR, LANG, SHELL: shell, PATH: this.#file("bin") });
    const variables = env.map(([name, value]) => quoted(`${name}=${value}`)).join(" ");
    const login = `cd ${quoted(this.remote.user)} && exec env -i ${variables} SSH_AUTH_SOCK="$SSH_AUTH_SOCK" ${quoted(shell)} -c "$SSH_ORIGINAL_COMMAND"`;
    this.remote.write(this.#file("login"), `${login}\n`);
  }

  /** Puts Horon into this folder of the home alone. By default that is where `npm run install:local` does. */
  install(folder = ".local/bin"): void {
    this.uninstall();
    this.#installed = join(this.remote.user, folder, "horon-agent");
    mkdirSync(dirname(this.#installed), { recursive: true });
    symlinkSync(this.remote.binary, this.#installed);
  }

  /** Puts a shell script in Horon's place. */
  installScript(script: string): void {
    this.uninstall();
    this.remote.writeProgram(this.#installed, `#!/bin/sh\n${script}\n`);
  }

  uninstall(): void {
    if (this.#installed) rmSync(this.#installed, { force: true });
  }

  acceptKey(): void {
    copyFileSync(this.clientFile("key.pub"), this.#file("authorized_keys"));
  }

  refuseKey(): void {
    this.remote.write(this.#file("authorized_keys"), "");
  }

  /** Breaks the open connections. New ones work. */
  cut(): void {
    for (const socket of this.#open.keys()) socket.destroy();
  }

  /** Lets the open connections fall silent without ending, as when a network goes away. */
  stall(): void {
    for (const [socket, sshd] of this.#open) sshd.stdout?.unpipe(socket);
  }

  /** Breaks the open connections, and each new one until `up`. */
  down(): void {
    this.#isDown = true;
    this.cut();
  }

  up(): void {
    this.#isDown = false;
  }

  async close(): Promise<void> {
    const ended = [...this.#open.values()].map((sshd) => once(sshd, "exit"));
    this.down();
    await Promise.all([...ended, once(this.#server.close(), "close")]);
    await this.remote.dispose();
  }

  #file(name: string): string {
    return join(this.remote.root, "sshd", name);
  }

  #setUpServer(): void {
    // Run by root, Debian's sshd needs this empty folder, which its service would have made.
    if (process.platform === "linux" && userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    makeKey(this.#file("host_key"));
    const config = [
      `HostKey ${this.#file("host_key")}`,
      `AuthorizedKeysFile ${this.#file("authorized_keys")}`,
      "StrictModes no",
      "PasswordAuthentication no",
      "KbdInteractiveAuthentication no",
      "PermitUserRC no",
      // The real user's shell runs the forced command, and must not read the real start-up files.
      `SetEnv HOME=${this.#file("")}`,
      `ForceCommand exec /bin/sh ${this.#file("login")}`,
    ];
    this.remote.write(this.#file("config"), `${config.join("\n")}\n`);
    mkdirSync(this.#file("bin"));
    for (const name of ["sh", "sed", "tail"]) symlinkSync(findProgram(name), this.#file(`bin/${name}`));
    const profile = `export SCRIPTED_KEY=${REMOTE_KEY} PATH=${quoted(process.env.PATH ?? "")}\n`;
    this.remote.write(join(this.remote.user, ".profile"), profile);
    this.setShell("/bin/sh");
    this.install();
  }

  #setUpClient(): void {
    makeKey(this.clientFile("key"));
    this.acceptKey();
    this.#local.write(this.clientFile("known_hosts"), `${this.host} ${this.remote.read(this.#file("host_key.pub"))}`);
    this.configureClient();
    // OpenSSH ignores $HOME, so it has to be told of the config.
    const script = `#!/bin/sh\nexec ${quoted(findProgram("ssh"))} -F ${quoted(this.clientFile("config"))} "$@"\n`;
    this.#local.env.HORON_SSH = this.#local.writeProgram(this.clientFile("ssh"), script);
  }

  #accept(socket: Socket): void {
    this.connections++;
    socket.setNoDelay().on("error", () => socket.destroy());
    if (this.#isDown) {
      socket.destroy();
      return;
    }
    const sshd = spawn(findProgram("sshd"), ["-i", "-e", "-f", this.#file("config")]);
    this.#open.set(socket, sshd);
    sshd.stderr.on("data", (text) => {
      this.log += text;
    });
    socket.pipe(sshd.stdin.on("error", () => socket.destroy()));
    sshd.stdout.pipe(socket);
    socket.on("close", () => {
      sshd.stdin.destroy();
      sshd.stdout.destroy();
    });
    sshd.on("exit", () => this.#open.delete(socket));
  }
}

function makeKey(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);
}
