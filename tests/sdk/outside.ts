// Vitest's global set-up for the SDKs' tests. It installs each SDK in a folder outside the checkout as a user would: the
// tarball of `npm pack`, the wheel, and the crate by its path. There it builds the drivers and the READMEs' examples.

import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { TestProject } from "vitest/node";
import { installPython, python } from "../../scripts/python.js";
import { executable, root } from "../../scripts/run.js";

/** Command lines. */
export interface Installed {
  drivers: Record<string, string[]>;
  examples: Record<string, string[][]>;
}

declare module "vitest" {
  interface ProvidedContext {
    installed: Installed;
  }
}

async function run(cwd: string, program: string, ...args: string[]): Promise<void> {
  const shell = process.platform === "win32" && program === "npm";
  await promisify(execFile)(program, args, { cwd, shell }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

function write(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** Saves the code blocks of an SDK's README as files, and gives their names. */
function saveExamples(sdk: string, language: string, folder: string, extension: string): string[] {
  const readme = readFileSync(join(root, "sdk", sdk, "README.md"), "utf8");
  return [...readme.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code = ""], index) => {
    write(join(folder, `sdk_example_${index}.${extension}`), code);
    return `sdk_example_${index}`;
  });
}

async function typescript(folder: string) {
  write(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  await run(root, "npm", "pack", "--workspace=sdk/typescript", `--pack-destination=${folder}`);
  const tarball = readdirSync(folder).find((name) => name.endsWith(".tgz"));
  await run(folder, "npm", "install", "--offline", "--no-audit", "--no-fund", `./${tarball}`);
  cpSync(join(root, "tests/sdk/typescript"), folder, { recursive: true });
  const examples = saveExamples("typescript", "ts", folder, "ts");
  const typeRoots = [join(root, "node_modules/@types")];
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: ["node"], typeRoots };
  write(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await run(root, "npm", "exec", "--no", "--", "tsc", "--project", folder);
  const command = (name: string) => [process.execPath, join(folder, `${name}.js`)];
  return { driver: command("driver"), examples: examples.map(command) };
}

async function wheel(folder: string) {
  installPython();
  cpSync(join(root, "tests/sdk/python"), folder, { recursive: true });
  const examples = saveExamples("python", "python", folder, "py");
  const own = join(folder, "venv", process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
  await run(folder, python, "-m", "pip", "wheel", "--no-index", "--no-build-isolation", join(root, "sdk/python"));
  await run(folder, python, "-m", "venv", "--without-pip", "venv");
  await run(folder, python, "-m", "pip", "--python", own, "install", "--no-index", "--find-links=.", "horon-sdk");
  const files = examples.map((name) => `${name}.py`);
  const cache = `--cache-dir=${join(root, "target/mypy-examples")}`;
  await run(folder, python, "-m", "mypy", "--strict", cache, `--python-executable=${own}`, ...files);
  const command = (name: string) => [own, "-X", "dev", "-W", "error", join(folder, `${name}.py`)];
  return { plain: command("plain"), asyncio: command("with_asyncio"), examples: examples.map(command) };
}

async function crate(folder: string) {
  const readme = readFileSync(join(root, "sdk/rust/README.md"), "utf8");
  const dependencies = /^```toml\n(.*?)^```/ms.exec(readme)?.[1] ?? "";
  const manifest = [
    '[package]\nname = "outside"\nedition = "2024"',
    dependencies.replace(/path = ".*?"/, () => `path = ${JSON.stringify(join(root, "sdk/rust"))}`),
    'futures-util = { version = "0.3", default-features = false, features = ["std"] }\nserde_json = "1"',
    // The checkout's profile and lock file, so that what was built there serves here.
    '[profile.dev]\ndebug = false\n[profile.dev.package."*"]\ndebug = false',
  ];
  write(join(folder, "Cargo.toml"), manifest.join("\n"));
  cpSync(join(root, "Cargo.lock"), join(folder, "Cargo.lock"));
  cpSync(join(root, "tests/sdk/rust/driver.rs"), join(folder, "src/bin/sdk_driver.rs"));
  const examples = saveExamples("rust", "rust", join(folder, "src/bin"), "rs");
  const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
  await run(root, "cargo", "build", "--offline", "--manifest-path", join(folder, "Cargo.toml"), "--target-dir", target);
  const command = (name: string) => [join(target, "debug", executable(name))];
  return { driver: command("sdk_driver"), examples: examples.map(command) };
}

export default async function setUp(project: TestProject): Promise<() => void> {
  const folder = mkdtempSync(join(tmpdir(), "horon-sdks-"));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  try {
    const ts = await typescript(join(folder, "typescript"));
    const py = await wheel(join(folder, "python"));
    const rs = await crate(join(folder, "rust"));
    project.provide("installed", {
      drivers: { TypeScript: ts.driver, Python: py.plain, asyncio: py.asyncio, Rust: rs.driver },
      examples: { TypeScript: ts.examples, Python: py.examples, Rust: rs.examples },
    });
  } catch (error) {
    remove();
    throw error;
  }
  return remove;
}
