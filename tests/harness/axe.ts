// Accessibility checks in the real window.

import axe from "axe-core";
import type { AppWindow } from "./window.ts";

/** What axe-core finds serious or critical on the page as it is now, a line for each element. */
export async function seriousFindings(app: AppWindow): Promise<string[]> {
  if (!(await app.script("return 'axe' in window"))) await app.script(axe.source);
  return app.script(`
    const fading = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
    return Promise.allSettled(fading.map(({ finished }) => finished))
      .then(() => axe.run(document, { resultTypes: ["violations"], preload: false }))
      .then(({ violations }) => violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => id + ": " + node.html.slice(0, 200) + " " + node.failureSummary)));
  `);
}
