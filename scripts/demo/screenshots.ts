// Saves each screen of the tour in both themes, wide and narrow.

import { join } from "node:path";
import { Endpoint } from "../../tests/harness/endpoint.ts";
import { Installation, REPOSITORY } from "../../tests/harness/installation.ts";
import { pause } from "../../tests/harness/replies.ts";
import type { AppWindow } from "../../tests/harness/window.ts";
import { takeTour } from "../../tests/window/tour.ts";
import { fail, say } from "../run.js";

const FOLDER = join(REPOSITORY, "target/screenshots");
const VARIANTS = new Map(
  (["light", "dark"] as const).flatMap((theme) => [1440, 900].map((width) => [`${theme}-${width}`, { theme, width }])),
);
/** For transitions, and for grammars that load on demand. */
const settle = pause(600);

for (const name of process.argv.length > 2 ? process.argv.slice(2) : VARIANTS.keys()) {
  const variant =
    VARIANTS.get(name) ?? fail(`There is no variant ${name}. Choose from ${[...VARIANTS.keys()].join(", ")}.`);
  const endpoint = await Endpoint.start();
  const horon = new Installation(endpoint, "user/src/billing");
  const look = (screen: string, app: AppWindow) =>
    settle().then(() => app.screenshot(join(FOLDER, name, `${screen}.png`)));
  try {
    await takeTour(horon, endpoint, { ...variant, look });
    say(`Saved ${join(FOLDER, name)}`);
  } finally {
    await horon.dispose();
    await endpoint.close();
  }
}
