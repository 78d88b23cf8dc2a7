// The abilities of a plain browser. An address that ends in `#session=ID` opens that session, on the
// computer that `&computer=ID` names.

import { safeAddress } from "../text/urls.ts";
import type { Native } from "./context.ts";

export const native: Native = {
  async openLink(url) {
    if (!safeAddress(url)) throw new Error("Only http, https and mailto links can be opened.");
    open(url, "_blank", "noopener,noreferrer");
  },
  async copyText(text) {
    if (!navigator.clipboard) throw new Error("The browser lets a page copy text only if it is served over https.");
    await navigator.clipboard.writeText(text);
  },
  onFilesDropped(listener) {
    const listening = new AbortController();
    const accept = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // The browser would otherwise show the file in place of the page.
      event.preventDefault();
      if (event.type === "drop") listener([...event.dataTransfer.files]);
    };
    addEventListener("dragover", accept, { signal: listening.signal });
    addEventListener("drop", accept, { signal: listening.signal });
    return () => listening.abort();
  },
  onNavigate(listener) {
    const follow = () => {
      const { session, computer } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
      if (!session) return;
      // A reload must not lead there again.
      history.replaceState(history.state, "", location.pathname + location.search);
      listener({ to: "session", session, computer });
    };
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  },
};
