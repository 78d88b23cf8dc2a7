// How long Horon takes to build from nothing: what `npm start` builds, and the release of the daemon alone.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { root, run, say } from "../run.js";
import { BUILD_PAGE, cargoBuild, setUp, targetFolder } from "../setup.js";
import { du, printRow } from "./measure.ts";

type Program = "horon-agent" | "horon-desktop";
type Profile = "debug" | "release";

interface Step {
  name: string;
  seconds: number;
  /** The ids of the packages that Cargo compiled. */
  crates: string[];
  /** The size of what it made. */
  bytes: number;
}

/** One line of `cargo build --message-format=json`. */
interface CargoMessage {
  reason: string;
  package_id: string;
  fresh: boolean;
}

export async function builds(): Promise<void> {
  setUp(["daemon", "window"]);
  run(["cargo", "fetch", "--locked"]);
  // Ctrl-C then ends only the build, and its folder is still removed.
  const carryOn = (): void => {};
  process.on("SIGINT", carryOn);
  try {
    fromNothing("npm start", (folder) => [
      buildProgram("horon-agent", "debug", folder),
      buildPage(),
      buildProgram("horon-desktop", "debug", folder),
    ]);
    fromNothing("The headless release", (folder) => [buildProgram("horon-agent", "release", folder)]);
  } finally {
    process.off("SIGINT", carryOn);
  }
}

function fromNothing(title: string, build: (folder: string) => Step[]): void {
  // Not under `/tmp`, which may be in memory and too small.
  mkdirSync(targetFolder(), { recursive: true });
  const folder = mkdtempSync(join(targetFolder(), "cold-"));
  try {
    const steps = build(folder);
    const whole: Step = {
      name: "in all, with the target folder's size",
      seconds: steps.reduce((total, { seconds }) => total + seconds, 0),
      crates: steps.flatMap(({ crates }) => crates),
      bytes: du("-sB1", folder),
    };
    printRow(title, ["seconds", "crates", "MB"]);
    for (const { name, seconds, crates, bytes } of [...steps, whole]) {
      printRow(`  ${name}`, [seconds.toFixed(0), String(new Set(crates).size), (bytes / 1e6).toFixed(1)]);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function buildProgram(program: Program, profile: Profile, folder: string): Step {
  const command = [...cargoBuild(program, profile), "--message-format=json-render-diagnostics"];
  // An empty wrapper turns off a cache such as sccache, also where Cargo's config names one.
  const env = { CARGO_TARGET_DIR: folder, CARGO_BUILD_BUILD_DIR: folder, RUSTC_WRAPPER: "" };
  const { seconds, stdout } = timedRun(command, env);
  const messages = (stdout.match(/^\{.*/gm) ?? []).map((line): CargoMessage => JSON.parse(line));
  const compiled = messages.filter(({ reason, fresh }) => reason === "compiler-artifact" && !fresh);
  const bytes = statSync(join(folder, profile, program)).size;
  return { name: program, seconds, crates: compiled.map(({ package_id }) => package_id), bytes };
}

function buildPage(): Step {
  const { seconds } = timedRun(BUILD_PAGE);
  return { name: "the window's page", seconds, crates: [], bytes: du("-sb", join(root, "web/dist")) };
}

/** It throws where `run` would exit, so that the folder is removed. */
function timedRun(command: string[], env: Record<string, string> = {}): { seconds: number; stdout: string } {
  say(command.join(" "));
  const [program = "", ...args] = command;
  const start = performance.now();
  const { status, stdout, error } = spawnSync(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: 256 << 20,
  });
  if (status !== 0) throw new Error(`\`${command.join(" ")}\` failed.`, { cause: error });
  return { seconds: (performance.now() - start) / 1000, stdout };
}
