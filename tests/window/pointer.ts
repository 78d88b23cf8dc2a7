// The mouse as the desktop moves it. The driver's own clicks each count as a first one, however fast they follow.

import type { AppWindow, Target } from "../harness/window.ts";

/** Double-clicks the middle of an element, and returns once the page has had both clicks. */
export async function doubleClick(app: AppWindow, target: Target): Promise<void> {
  const aim = `
    const { x, y, width, height } = arguments[0].getBoundingClientRect();
    window.releases = 0;
    window.countRelease ??= () => setTimeout(() => releases++);
    addEventListener("pointerup", countRelease, true);
    return [screenX + x + width / 2, screenY + y + height / 2].map((place) => String(Math.round(place)))`;
  const place = await app.script<string[]>(aim, await app.find(target));
  await app.xdotool("mousemove", ...place, "click", "--repeat", "2", "--delay", "150", "1");
  await app.until("return releases === 2");
}
