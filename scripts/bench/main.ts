import { withPeers } from "./agents/offline.ts";
import { formats } from "./formats.ts";
import { dependencies, mask } from "./masking.ts";
import { oneShot } from "./one-shot.ts";
import { runParts } from "./parts.ts";
import { relay } from "./relay.ts";
import { restore10k, restore100k } from "./restore.ts";
import { router } from "./router/speed.ts";
import { routerStreams } from "./router/streams.ts";
import { commands, download } from "./sandbox.ts";
import { cycles, idle, streaming } from "./sessions.ts";
import { history, many, search } from "./store.ts";
import { disk, flood, grep, nearMiss, terminal } from "./tools.ts";

const parts = {
  history,
  many,
  search,
  idle,
  streaming,
  cycles,
  formats,
  disk,
  grep,
  nearMiss,
  flood,
  terminal,
  commands,
  download,
  mask,
  dependencies,
  restore10k,
  restore100k,
  router,
  routerStreams,
};
const conversation = () => withPeers("scripts/bench/conversation/main.ts");
await runParts(parts, { oneShot, conversation, relay });
