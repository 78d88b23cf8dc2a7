// Ties what the window shows to its computers and its shell, once, before the first paint.

import type { Native } from "../native/context.ts";
import { runShortcut } from "../state/actions.ts";
import { FILES, invalidate } from "../state/cache.ts";
import { findComputer, LOCAL, useComputers } from "../state/computers.ts";
import { usePreferences } from "../state/preferences.ts";
import { newSession, openSession, openSettings, useView } from "../state/view.ts";
import { dropSecondClicks } from "../ui/doubleClicks.ts";
import { reportFailure } from "../ui/notices.ts";
import { noteShown } from "./computers.ts";

/** The computers that are known at the start must have been added, or the view leaves the one that it was on. */
export function wire(native: Native): void {
  const shown = () => findComputer(useView.getState().computer)?.connection;
  const show = () => {
    const { computer, session } = useView.getState();
    const computers = useComputers.getState();
    const connection = shown();
    if (!connection) {
      if (computers[0]) useView.setState({ computer: computers[0].id, session: null, folder: null, worktree: false });
      return;
    }
    for (const { id, connection } of computers) {
      const wanted = id === computer ? session : null;
      if (connection.live.store.getState().session !== wanted) connection.live.follow(wanted);
    }
    native.setWatchedSession?.(session, computer).catch(reportFailure);
    noteShown(connection);
  };
  native.onNavigate((destination) => {
    if (destination.to === "new") newSession();
    else if (destination.to === "settings") openSettings();
    else openSession(destination.session, null, destination.computer ?? findComputer(LOCAL)?.id);
  });
  useView.subscribe((now, before) => (now.session !== before.session || now.computer !== before.computer) && show());
  useComputers.subscribe(show);
  show();

  const applyTheme = ({ theme } = usePreferences.getState()) => {
    if (document.documentElement.dataset.theme !== theme) document.documentElement.dataset.theme = theme;
  };
  usePreferences.subscribe(applyTheme);
  applyTheme();

  dropSecondClicks();
  addEventListener("keydown", runShortcut);
  document.addEventListener("visibilitychange", () => {
    const connection = shown();
    if (connection) noteShown(connection);
  });
  // The person may have changed files or branches elsewhere.
  addEventListener("focus", () => {
    for (const { connection } of useComputers.getState()) {
      invalidate(connection.queries, [...FILES, "job.list", "egress.list"]);
    }
  });
  addEventListener("contextmenu", (event) => {
    const editable = event.target instanceof Element && event.target.matches("input, textarea");
    if (!editable && getSelection()?.isCollapsed !== false) event.preventDefault();
  });
}
