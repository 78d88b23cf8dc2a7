// The back gesture. Each layer over the list of sessions has one entry in the history, and going back closes the topmost.

import { showPane, showSidebar, useView } from "../state/view.ts";
import { useDialogs } from "../ui/dialogs.ts";
import { closePairing, usePairing } from "./link.ts";
import { usePaired } from "./paired.ts";

/** How to close each layer, the topmost last. */
function layers(): (() => void)[] {
  if (usePaired.getState().computers.length === 0) return [];
  if (usePairing.getState().open) return [closePairing];
  const { narrow, sidebar, pane, session } = useView.getState();
  return [
    ...(narrow && !sidebar ? [() => showSidebar(true)] : []),
    ...(narrow && pane && session ? [() => showPane(null)] : []),
    ...useDialogs.getState().map(({ close }) => close),
  ];
}

const depth = (): number => history.state?.depth ?? 0;

/** The page opens on the list, unless it was reloaded further in. */
export function followHistory(): void {
  if (depth() === 0) showSidebar(true);
  let goingBack = false;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const align = () => {
    if (goingBack) return;
    const wanted = layers().length;
    for (let next = depth() + 1; next <= wanted; next++) history.pushState({ depth: next }, "");
    goingBack = wanted < depth();
    if (goingBack) history.go(wanted - depth());
  };
  // One tap can close a layer and open another, which together change nothing.
  const alignSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(align);
  };
  addEventListener("popstate", () => {
    if (!goingBack) for (const close of layers().slice(depth()).reverse()) close();
    goingBack = false;
    alignSoon();
  });
  for (const store of [useView, useDialogs, usePairing]) store.subscribe(alignSoon);
  alignSoon();
}
