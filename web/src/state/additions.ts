// What an entry point adds to the page that all of them share.

import type { LucideIcon } from "lucide-react";
import { type ComponentType, createContext, type ReactNode } from "react";

export interface SettingsSection {
  /** What `openSettings` calls it. */
  value: string;
  label: string;
  icon: LucideIcon;
  /** What it holds, in words that a person might search for. */
  keywords?: string;
  /** It may be lazy. It is drawn for the computer that the settings are on. */
  Content: ComponentType;
}

export interface Additions {
  /** They come last, and are shown whatever the rights. */
  sections?: SettingsSection[];
  /** Drawn near the top of the sidebar. */
  notice?: ReactNode;
}

export const AdditionsContext = createContext<Additions>({});
