// The parts of `npm run bench`, with what each needs.

import { withPeers } from "./agents/offline.ts";
import { builds } from "./builds.ts";
import { oneShot } from "./comparison/baseline.ts";
import { find } from "./find.ts";
import { formats } from "./formats.ts";
import { dependencies, mask } from "./masking.ts";
import { afterEdits, afterImages, afterSessions } from "./memory.ts";
import { inInstallation, runParts, withDaemon } from "./parts.ts";
import { relay } from "./relay.ts";
import { restore10k, restore100k } from "./restore.ts";
import { router } from "./router/speed.ts";
import { routerStreams } from "./router/streams.ts";
import { commands, download } from "./sandbox.ts";
import { cycles, idle, streaming } from "./sessions.ts";
import { history, many, search } from "./store.ts";
import { disk, flood, grep, nearMiss, terminal } from "./tools.ts";

await runParts({
  agents: { run: () => withPeers("scripts/bench/comparison/main.ts"), program: "horon-agent" },
  conversation: {
    run: () => withPeers("scripts/bench/conversation/main.ts"),
    program: "horon-agent",
    needs: ["python3"],
  },
  oneShot: { run: oneShot, program: "horon-agent" },
  history: withDaemon(history),
  many: withDaemon(many),
  search: withDaemon(search, ["rg"]),
  idle: withDaemon(idle),
  streaming: withDaemon(streaming),
  cycles: withDaemon(cycles),
  afterImages: withDaemon(afterImages),
  afterEdits: withDaemon(afterEdits),
  afterSessions: withDaemon(afterSessions),
  find: withDaemon(find),
  formats: withDaemon(formats),
  disk: withDaemon(disk),
  grep: withDaemon(grep, ["rg"]),
  nearMiss: withDaemon(nearMiss),
  flood: withDaemon(flood),
  terminal: withDaemon(terminal),
  commands: withDaemon(commands),
  download: withDaemon(download, ["curl"]),
  mask: withDaemon(mask),
  dependencies: withDaemon(dependencies),
  restore10k: withDaemon(restore10k),
  restore100k: withDaemon(restore100k),
  router: { run: () => inInstallation(router), program: "horonrouter", needs: ["ensurepip"] },
  routerStreams: { run: () => inInstallation(routerStreams), program: "horonrouter" },
  relay: { run: relay, program: "horon-relay", needs: ["initdb"] },
  builds: { run: builds, onlyIfNamed: true },
});
