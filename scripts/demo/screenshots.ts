// Saves each screen of the window's tour in both themes, wide and narrow, and a conversation at a terminal.

import { join } from "node:path";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation, REPOSITORY } from "../../tests/harness/installation.ts";
import { pause } from "../../tests/harness/replies.ts";
import type { AppWindow } from "../../tests/harness/window.ts";
import { takeTour } from "../../tests/window/tour.ts";
import { fail, say } from "../run.js";
import { photographConversation } from "./conversation.ts";

type Variant = (horon: Installation, endpoint: Endpoint, folder: string) => Promise<void>;

const FOLDER = join(REPOSITORY, "target/screenshots");
/** For transitions, and for grammars that load on demand. */
const settle = pause(600);

const VARIANTS = new Map<string, Variant>();
for (const theme of ["light", "dark"] as const) {
  for (const width of [1440, 900]) {
    VARIANTS.set(`${theme}-${width}`, (horon, endpoint, folder) => {
      const look = (screen: string, app: AppWindow) =>
        settle().then(() => app.screenshot(join(folder, `${screen}.png`)));
      return takeTour(horon, endpoint, { theme, width, look });
    });
  }
}
VARIANTS.set("terminal", photographConversation);

for (const name of process.argv.length > 2 ? process.argv.slice(2) : VARIANTS.keys()) {
  const photograph =
    VARIANTS.get(name) ?? fail(`There is no variant ${name}. Choose from ${[...VARIANTS.keys()].join(", ")}.`);
  const endpoint = await Endpoint.start();
  const horon = new Installation(endpoint, "user/src/billing");
  try {
    await photograph(horon, endpoint, join(FOLDER, name));
    say(`Saved ${join(FOLDER, name)}`);
  } finally {
    await horon.dispose();
    await endpoint.close();
  }
}
