// A package registry on loopback, for npm, Python, Cargo and git at once. Each of its packages holds only its own name.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Endpoint, json } from "../harness/index.ts";

export type Files = Record<string, string>;

const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content);

export class Registry {
  readonly server: Endpoint;
  /** Where packages say that they are. Under another name, the server is reached as the proxy for that name. */
  origin: string;
  readonly #workshop: string;

  /** Packages are put together below `workshop`. */
  constructor(server: Endpoint, workshop: string) {
    this.server = server;
    this.origin = server.origin;
    this.#workshop = workshop;
  }

  /** The paths that were asked for. */
  get requests(): string[] {
    return this.server.other.map(({ url }) => url.pathname);
  }

  npm(name: string): void {
    const manifest = JSON.stringify({ name, version: "1.0.0" });
    this.npmFrom(this.#folder({ "package.json": manifest, "index.js": `module.exports = "${name}";` }));
  }

  npmFrom(source: string): void {
    const folder = this.#folder({});
    cpSync(source, join(folder, "package"), { recursive: true });
    const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
    const { name, version } = manifest;
    const archive = execFileSync("tar", ["-cz", "package"], { cwd: folder });
    const dist = {
      tarball: this.#file(`/npm/${name}/-/${name}-${version}.tgz`, archive),
      integrity: `sha512-${createHash("sha512").update(archive).digest("base64")}`,
    };
    const versions = { [version]: { ...manifest, dist } };
    this.server.pages.set(`/npm/${name}`, json({ name, "dist-tags": { latest: version }, versions }));
  }

  wheel(name: string): void {
    const info = `${name}-1.0.dist-info`;
    const files = {
      [`${name}.py`]: `NAME = "${name}"\n`,
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    };
    const record = Object.entries(files).map(
      ([path, text]) => `${path},sha256=${sha256(text).digest("base64url")},${text.length}\n`,
    );
    const cwd = this.#folder({ ...files, [`${info}/RECORD`]: `${record.join("")}${info}/RECORD,,\n` });
    const wheel = `${name}-1.0-py3-none-any.whl`;
    execFileSync("python3", ["-m", "zipfile", "-c", wheel, `${name}.py`, info], { cwd });
    const archive = readFileSync(join(cwd, wheel));
    const address = `${this.#file(`/wheels/${wheel}`, archive)}#sha256=${sha256(archive).digest("hex")}`;
    this.#file(`/simple/${name}/`, `<!DOCTYPE html><a href="${address}">${wheel}</a>`, "text/html");
  }

  /** The name must have four letters or more, as the index files shorter ones elsewhere. */
  crate(name: string): void {
    const cwd = this.#folder({
      [`${name}-1.0.0/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`,
      [`${name}-1.0.0/src/lib.rs`]: `pub const NAME: &str = "${name}";\n`,
    });
    const archive = execFileSync("tar", ["-cz", `${name}-1.0.0`], { cwd });
    const entry = { name, vers: "1.0.0", deps: [], features: {}, cksum: sha256(archive).digest("hex") };
    this.#file("/cargo/config.json", JSON.stringify({ dl: `${this.origin}/crates` }));
    this.#file(`/cargo/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, JSON.stringify(entry));
    this.#file(`/crates/${name}/1.0.0/download`, archive);
  }

  /** Serves a repository as plain files, with one commit that is tagged `v1.0`. Gives its address. */
  repository(name: string, files: Files): string {
    const cwd = this.#folder(files);
    const git = (...args: string[]) =>
      execFileSync("git", args, { cwd, env: { PATH: process.env.PATH }, stdio: "pipe" });
    git("init");
    git("add", "--all");
    git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Start");
    git("tag", "v1.0");
    git("update-server-info");
    for (const path of readdirSync(join(cwd, ".git"), { recursive: true, encoding: "utf8" })) {
      const file = join(cwd, ".git", path);
      if (statSync(file).isFile()) this.#file(`/${name}/${path}`, readFileSync(file));
    }
    return `${this.origin}/${name}`;
  }

  #file(path: string, content: string | Uint8Array, type = "application/octet-stream"): string {
    const headers = { "content-type": type, "content-length": `${Buffer.byteLength(content)}` };
    this.server.pages.set(path, { parts: [content], headers });
    return `${this.origin}${path}`;
  }

  #folder(files: Files): string {
    const folder = mkdtempSync(join(this.#workshop, "package-"));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return folder;
  }
}
