// A conversation at a terminal, beside jcode, pi and Codex.

import { Home } from "../agents/home.ts";
import { requireOffline } from "../agents/offline.ts";
import { printRow } from "../measure.ts";
import { FLOOR, OURS, PEERS } from "./editors.ts";
import { idle } from "./idle.ts";
import { resume } from "./resume.ts";
import { echo, launch } from "./speed.ts";

requireOffline();
await Home.lend([OURS, ...PEERS, FLOOR], async (homes) => {
  printRow(
    "",
    homes.map(({ agent }) => agent.name),
  );
  await launch(homes);
  await echo(homes);
  await idle(homes.filter(({ agent }) => agent !== FLOOR));
});
await Home.lend([OURS], async ([home]) => home && resume(home));
