// The sidebar: the way to a new session, the search, each computer's sessions, and the daemon's state.

import { Archive, ChartColumn, Command, FolderPlus, PanelLeft, Search, Settings, SquarePen, X } from "lucide-react";
import { type KeyboardEvent, memo, type ReactNode, use, useEffect, useRef } from "react";
import { refocusing } from "../composer/drafts.ts";
import { OnComputer } from "../computers/OnComputer.tsx";
import { AdditionsContext } from "../state/additions.ts";
import { presenceOf, useComputers } from "../state/computers.ts";
import { useComputer, useConnectionState } from "../state/connection.ts";
import { newSession, openSettings, showOverlay, showSidebar, useView } from "../state/view.ts";
import { IconButton } from "../ui/Button.tsx";
import { Kbd } from "../ui/Kbd.tsx";
import { isComposing } from "../ui/keys.ts";
import { Toasts } from "../ui/Toasts.tsx";
import { ComputerGroup } from "./ComputerGroup.tsx";
import { SearchResults } from "./SearchResults.tsx";
import { SessionList } from "./SessionList.tsx";
import { setQuery, useSearch } from "./search.ts";
import { Waiting } from "./Waiting.tsx";
import "./sidebar.css";

export const Sidebar = memo(function Sidebar(): ReactNode {
  const { query, wantsFocus } = useSearch();
  const composing = useView(({ session }) => session === null);
  const phone = useView((view) => view.phone);
  const narrow = useView((view) => view.narrow);
  const computers = useComputers();
  const only = computers.length === 1 ? computers[0] : undefined;
  const { notice } = use(AdditionsContext);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!wantsFocus) return;
    input.current?.focus();
    input.current?.select();
    useSearch.setState({ wantsFocus: false });
  }, [wantsFocus]);

  const leaveSearch = refocusing(() => setQuery(""));
  const press = (event: KeyboardEvent<HTMLElement>) => {
    if (isComposing(event.nativeEvent) || event.altKey || !event.currentTarget.contains(event.target as Node)) return;
    const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]")];
    const at = stops.indexOf(event.target as HTMLElement);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    else if (event.key === "Enter" && event.target === input.current && query)
      event.currentTarget.querySelector<HTMLElement>(".hit")?.click();
    else if (event.key === "Escape" && (query || !useView.getState().narrow)) leaveSearch();
    else if (event.key === "Escape") showSidebar(false);
    else return;
    event.preventDefault();
  };

  const list = query.trim() ? <SearchResults key={query.trim()} query={query.trim()} /> : <SessionList />;
  return (
    <nav className="sidebar" aria-label="Sessions" onKeyDown={press}>
      <div className="sidebar-head">
        <span className="wordmark spacer">Horon</span>
        <IconButton icon={ChartColumn} label="Usage" onClick={() => showOverlay({ type: "usage" })} />
        <IconButton icon={Command} label="All commands" keys="mod+k" onClick={() => showOverlay({ type: "palette" })} />
        <IconButton icon={PanelLeft} label="Hide the sidebar" keys="mod+b" onClick={() => showSidebar(false)} />
      </div>
      {phone && <Waiting />}
      {notice}
      <div className="sidebar-group">
        <button
          type="button"
          className="sidebar-item"
          aria-current={composing ? "page" : undefined}
          onClick={refocusing(() => newSession())}
        >
          <SquarePen />
          <span className="spacer">New session</span>
          <Kbd keys="mod+n" />
        </button>
        <label className="sidebar-item sidebar-search">
          <Search />
          <input
            ref={input}
            data-stop
            aria-label="Search all sessions"
            placeholder="Search"
            spellCheck={false}
            value={query}
            onChange={({ target }) => setQuery(target.value)}
          />
          {query ? (
            <IconButton small icon={X} label="Clear the search" onClick={leaveSearch} />
          ) : (
            <Kbd keys="mod+shift+f" />
          )}
        </label>
      </div>
      <div className="sidebar-list">
        {computers.map((computer) => (
          <OnComputer key={computer.id} computer={computer}>
            {only ? list : <ComputerGroup>{list}</ComputerGroup>}
          </OnComputer>
        ))}
      </div>
      {/* Below the list, its coming and going moves no row from under the pointer. */}
      {!phone && <Waiting besideList={only !== undefined} />}
      {narrow && <Toasts layer="drawer" />}
      <div className="sidebar-foot">
        {only ? (
          <OnComputer computer={only}>
            <DaemonState />
          </OnComputer>
        ) : (
          <span className="spacer" />
        )}
        <IconButton
          icon={FolderPlus}
          label="Open a folder"
          keys="mod+o"
          onClick={() => showOverlay({ type: "folder" })}
        />
        <IconButton icon={Archive} label="Archived sessions" onClick={() => showOverlay({ type: "archive" })} />
        <IconButton icon={Settings} label="Settings" keys="mod+," onClick={() => openSettings()} />
      </div>
    </nav>
  );
});

function DaemonState(): ReactNode {
  const computer = useComputer();
  const state = useConnectionState();
  const { status, error } = state;
  const away = error || status === "stopped" ? "Daemon not running" : "Connecting";
  const text = status === "connected" ? "Daemon running" : away;
  return (
    <span className="presence daemon-state" data-on={status === "connected"}>
      <span className="truncate">
        {computer.kind === "local" ? text : `${computer.name} · ${presenceOf(computer, state)}`}
      </span>
    </span>
  );
}
