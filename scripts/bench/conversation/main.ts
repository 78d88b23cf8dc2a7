// A conversation at a terminal, beside jcode, pi and Codex.

import { FLOOR, HORON, PEERS } from "../agents/agents.ts";
import { Home } from "../agents/home.ts";
import { requireOffline } from "../agents/offline.ts";
import { printRow } from "../measure.ts";
import { idle } from "./idle.ts";
import { resume } from "./resume.ts";
import { echo, launch } from "./speed.ts";

requireOffline();
await Home.lend([HORON, ...PEERS, FLOOR], async (homes) => {
  printRow(
    "",
    homes.map(({ agent }) => agent.name),
  );
  await launch(homes);
  await echo(homes);
  await idle(homes.filter(({ agent }) => agent !== FLOOR));
});
await Home.lend([HORON], async ([home]) => home && resume(home));
