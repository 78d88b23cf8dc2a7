// Accessibility checks in the real window.

import axe from "axe-core";
import type { AppWindow } from "./window.ts";

/** What axe-core finds serious or critical on the page as it is now, a line for each element. */
export async function seriousFindings(app: AppWindow): Promise<string[]> {
  if (!(await app.script("return 'axe' in window"))) await app.script(axe.source);
  // A fade can begin during the check, as when a row scrolls under the pointer, and its colours are not the page's.
  return app.script(`
    const still = new CSSStyleSheet();
    still.replaceSync("* { transition: none !important }");
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, still];
    const fading = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
    return Promise.allSettled(fading.map(({ finished }) => finished))
      .then(() => axe.run(document, { resultTypes: ["violations"], preload: false }))
      .finally(() => still.replaceSync(""))
      .then(({ violations }) => violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => id + ": " + node.html.slice(0, 200) + " " + node.failureSummary)));
  `);
}
