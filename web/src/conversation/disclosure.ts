// Which folds the person has opened or closed. It is kept apart from the rows, which leave the page when scrolled away.

import { create } from "zustand";
import { useView } from "../state/view.ts";

const useChoices = create<Record<string, boolean>>(() => ({}));

useView.subscribe((now, before) => {
  if (now.session !== before.session) useChoices.setState({}, true);
});

export function useDisclosure(key: string, byDefault = false): [open: boolean, toggle: () => void] {
  const open = useChoices((choices) => choices[key] ?? byDefault);
  return [open, () => useChoices.setState({ [key]: !open })];
}

export function disclose(keys: string[]): void {
  useChoices.setState(Object.fromEntries(keys.map((key) => [key, true])));
}
