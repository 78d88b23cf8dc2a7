// A person who has real package managers on their path, with a registry of the test's own as the mirror of each.

import { existsSync, lstatSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type Played, playCalls } from "../harness/calls.ts";
import {
  test as base,
  type Call,
  type Conversation,
  Endpoint,
  type Installation,
  REPOSITORY,
} from "../harness/index.ts";
import { type Files, Registry } from "./toolchains-registry.ts";

const PYTHON_TOOLS = join(REPOSITORY, "target/python-toolchains/bin");

export class Person {
  readonly #horon: Installation;
  readonly #endpoint: Endpoint;
  #session: Conversation | undefined;

  constructor(horon: Installation, endpoint: Endpoint, { origin }: Registry) {
    if (!existsSync(PYTHON_TOOLS)) throw new Error(`${PYTHON_TOOLS} is missing: run \`npm test\`.`);
    this.#horon = horon;
    this.#endpoint = endpoint;
    horon.env.PATH = [PYTHON_TOOLS, join(REPOSITORY, "node_modules/.bin"), process.env.PATH].join(delimiter);
    horon.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    this.keeps({
      ".npmrc": `registry=${origin}/npm/\naudit=false\nfund=false\n`,
      ".config/pip/pip.conf": `[global]\nindex-url = ${origin}/simple\n`,
      ".config/uv/uv.toml": `python-downloads = "never"\n[[index]]\nurl = "${origin}/simple"\ndefault = true\n`,
      ".config/pypoetry/config.toml": "[keyring]\nenabled = false\n",
      ".cargo/config.toml": `source.crates-io.replace-with = "mirror"\nregistries.mirror.index = "sparse+${origin}/cargo/"\n`,
    });
    // It would ask the public index for a newer pip, whatever the mirror.
    horon.env.VIRTUALENV_NO_PERIODIC_UPDATE = "1";
  }

  /** Writes files in their home. */
  keeps(files: Files): void {
    for (const [path, text] of Object.entries(files)) this.#horon.write(join(this.#horon.user, path), text);
  }

  /** Runs a line in the project, outside Horon. It must succeed. Gives all that it printed. */
  async runs(line: string): Promise<string> {
    const { code, stdout } = await this.#horon.spawn("bash", ["-c", `exec 2>&1; ${line}`]).finished;
    if (code !== 0) throw new Error(`\`${line}\` ended with ${code}:\n${stdout}`);
    return stdout;
  }

  /** Has the agent make calls, each time in the same session, and allows one question. A string is a command. */
  async asks(...calls: (Call | string)[]): Promise<Played> {
    this.#session ??= await this.#horon.session();
    const made = calls.map((one): Call => (typeof one === "string" ? ["bash", { command: one }] : one));
    return playCalls(this.#session, this.#endpoint, made, ["allow"]);
  }

  /** Each file in their home but Horon's own, with its size and time. */
  belongings(): string[] {
    const { user, home } = this.#horon;
    const list = (folder: string): string[] =>
      readdirSync(folder).flatMap((name) => {
        const path = join(folder, name);
        const found = lstatSync(path);
        if (found.isDirectory()) return path === home ? [] : list(path);
        return [`${path} ${found.size} ${found.mtimeMs}`];
      });
    return list(user);
  }
}

export const test = base.extend<{ registry: Registry; person: Person }>({
  registry: async ({ horon }, use) => {
    const server = await Endpoint.start();
    await use(new Registry(server, horon.root));
    await server.close();
  },
  person: ({ horon, endpoint, registry }, use) => use(new Person(horon, endpoint, registry)),
});
