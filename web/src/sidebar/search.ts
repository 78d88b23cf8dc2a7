import { create } from "zustand";
import { showSidebar } from "../state/view.ts";

/** The sidebar's search field. `wantsFocus` asks it to take the focus. */
export const useSearch = create(() => ({ query: "", wantsFocus: false }));

export function setQuery(query: string): void {
  useSearch.setState({ query });
}

export function startSearch(query = useSearch.getState().query): void {
  showSidebar(true);
  useSearch.setState({ query, wantsFocus: true });
}
