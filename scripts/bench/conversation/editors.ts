// The agents that are opened at a terminal, and what each one's editor looks like.

import { join } from "node:path";
import { MODEL } from "../../../tests/harness/parts.ts";
import { CODEX, HORON, JCODE, PI, type Startable } from "../agents/agents.ts";

export interface Interactive extends Startable {
  /** Matches a screen on which its editor holds this text. Empty text matches any editor. */
  editor(text: string): RegExp;
  /** Whether it leaves it to the shell to turn off the terminal's own echo and lines. */
  needsRawMode?: boolean;
}

const afterArrow = (text: string): RegExp => new RegExp(`^› ?${text}`, "m");

export const OURS: Interactive = { ...HORON, editor: afterArrow };

export const PEERS: Interactive[] = [
  { ...JCODE, editor: (text) => new RegExp(`^ *\\d+> ?${text}`, "m") },
  { ...PI, editor: (text) => new RegExp(`^─+\\n${text}.*\\n─+$`, "m") },
  { ...CODEX, editor: afterArrow },
];

/** No agent: it shows a prompt and repeats keys, so its times are the benchmark's own share. */
export const FLOOR: Interactive = {
  name: "cat",
  setUp: (home) => ["cat", home.write(join(home.root, "prompt"), `\n${MODEL}\n› `), "-"],
  editor: afterArrow,
  needsRawMode: true,
};
