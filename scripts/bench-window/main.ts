// The parts of `npm run bench:window`.

import { runParts, withDaemon } from "../bench/parts.ts";
import { changes } from "./changes.ts";
import { history } from "./history.ts";
import { launch } from "./launch.ts";
import { streaming } from "./streaming.ts";

await runParts({
  launch: withDaemon(launch),
  history: withDaemon(history),
  streaming: withDaemon(streaming),
  changes: withDaemon(changes),
});
