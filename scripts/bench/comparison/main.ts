// Horon beside other agents: a one-shot, a long turn that reads, and a turn of work.
// `HORON_BENCH_AGENTS` names the others, such as `jcode,pi`.

import { builtBinary } from "../../../tests/harness/parts.ts";
import { fail } from "../../run.js";
import { type Agent, CODEX, installedCopy, JCODE, OPENCODE, PI } from "../agents/agents.ts";
import { requireOffline } from "../agents/offline.ts";
import { oneShots } from "./one-shot.ts";
import { reading } from "./reading.ts";
import { roundsOr } from "./table.ts";
import { work } from "./work.ts";

const PEERS = [JCODE, PI, OPENCODE, CODEX];

function peerNamed(wanted: string): Agent {
  const peer = PEERS.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return peer ?? fail(`There is no agent ${wanted}. Choose from ${PEERS.map(({ name }) => name).join(", ")}.`);
}

requireOffline();
const named = [...new Set(process.env.HORON_BENCH_AGENTS?.match(/[^, ]+/g)?.map(peerNamed) ?? PEERS)];
const agents = [installedCopy("Horon", builtBinary("horon-agent", "HORON_AGENT_BIN")), ...named];
await oneShots(agents, roundsOr(11));
await reading(agents, roundsOr(5));
await work(agents, roundsOr(3));
