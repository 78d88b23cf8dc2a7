// All that a person could see of a project, as values that can be compared before and after.

import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Installation } from "./installation.ts";

/** Each path below `folder` with its kind, mode and content. Git folders are only named. */
export function filesOf(folder: string): Record<string, string> {
  const found: Record<string, string> = {};
  // Latin-1 keeps the bytes of a name that is not UTF-8.
  const top = Buffer.from(folder).toString("latin1");
  const visit = (below: string): void => {
    for (const name of readdirSync(Buffer.from(top + below, "latin1"), "latin1")) {
      const relative = `${below}/${name}`;
      const path = Buffer.from(top + relative, "latin1");
      const stat = lstatSync(path);
      const mode = (stat.mode & 0o7777).toString(8);
      if (stat.isSymbolicLink()) found[relative] = `link to ${readlinkSync(path)}`;
      else if (stat.isFile())
        found[relative] = `${mode} ${createHash("sha1").update(readFileSync(path)).digest("hex")}`;
      else found[relative] = `folder ${mode}`;
      if (stat.isDirectory() && name !== ".git") visit(relative);
    }
  };
  visit("");
  return found;
}

/** The files, and what git says of the repository at `below`. It fails if an object is missing. */
export function stateOf(horon: Installation, below = "."): Record<string, unknown> {
  const git = (line: string) => horon.git("-C", below, ...line.split(" "));
  git("fsck --connectivity-only --no-dangling");
  return {
    files: filesOf(horon.project),
    status: git("status --short --branch"),
    index: git("ls-files --stage"),
    log: git("log --all --format=%H%d"),
    reflog: git("reflog"),
    stash: git("stash list --format=%H%gs"),
  };
}
