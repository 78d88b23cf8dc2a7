// Accessibility checks in the real window.

import axe from "axe-core";
import type { AppWindow } from "./window.ts";

/** How often a page that keeps changing is checked before its findings count. */
const TRIES = 3;

/** What axe-core finds serious or critical on the page as it is now, a line for each element. */
export async function seriousFindings(app: AppWindow): Promise<string[]> {
  if (!(await app.script("return 'axe' in window"))) await app.script(axe.source);
  // Axe reads a page bit by bit, so after a change it can hold an element's new label against its old text.
  for (let tries = 1; ; tries++) {
    const { findings, changed } = await check(app);
    if (findings.length === 0 || !changed || tries === TRIES) return findings;
  }
}

function check(app: AppWindow): Promise<{ findings: string[]; changed: boolean }> {
  // A fade can begin during the check, as when a row scrolls under the pointer, and its colours are not the page's.
  return app.script(`
    const still = new CSSStyleSheet();
    still.replaceSync("* { transition: none !important }");
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, still];
    let changed = false;
    const changes = new MutationObserver(() => { changed = true; });
    changes.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
    const fading = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
    return Promise.allSettled(fading.map(({ finished }) => finished))
      .then(() => axe.run(document, { resultTypes: ["violations"], preload: false }))
      .finally(() => { still.replaceSync(""); changes.disconnect(); })
      .then(({ violations }) => violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => id + ": " + node.html.slice(0, 200) + " " + node.failureSummary)))
      .then((findings) => ({ findings, changed }));
  `);
}
