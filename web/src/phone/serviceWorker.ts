// The page's side of the service worker in `web/phone/sw.ts`.

import { openSession, useView } from "../state/view.ts";

export function startServiceWorker(): void {
  const workers = navigator.serviceWorker;
  // A private tab may have none. The page works without one, and turning on notifications says what is wrong.
  if (!workers) return;
  const registered = workers.register(`${import.meta.env.BASE_URL}sw.js`).catch(() => undefined);
  workers.onmessage = ({ data }) => openSession(data.session, null, data.computer);

  const clearShown = async () => {
    const { computer, session, sidebar, narrow } = useView.getState();
    if (document.hidden || session === null || (sidebar && narrow)) return;
    const shown = await (await registered)?.getNotifications?.({ tag: `${computer}/${session}` });
    for (const notification of shown ?? []) notification.close();
  };
  useView.subscribe(clearShown);
  document.addEventListener("visibilitychange", clearShown);
}
