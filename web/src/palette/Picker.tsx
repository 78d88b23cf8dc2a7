// A search field over a list, which the palette and every other chooser are made of.

import { Command } from "cmdk";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import "./palette.css";

interface PickerProps {
  label: string;
  placeholder: string;
  icon: LucideIcon;
  query: string;
  onQuery: (query: string) => void;
  /** The id of the best choice, for a list that fills over time. Enter takes it until the person moves on. */
  best?: string;
  /** Shown at the end of the field. */
  beside?: ReactNode;
  /** Shown under the list. */
  footer?: ReactNode;
  /** Groups and choices, already filtered. */
  children: ReactNode;
}

export function Picker(props: PickerProps): ReactNode {
  const { label, placeholder, icon: Icon, query, onQuery, best, beside, footer, children } = props;
  const [moved, setMoved] = useState<{ from: string; to: string }>();
  const selection = best !== undefined && {
    value: moved?.from === best ? moved.to : best,
    onValueChange: (to: string) => setMoved({ from: best, to }),
  };
  return (
    <Command className="picker" label={label} shouldFilter={false} vimBindings={false} loop {...selection}>
      <div className="picker-field">
        <Icon />
        <Command.Input autoFocus placeholder={placeholder} value={query} onValueChange={onQuery} />
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it only keeps a control's keys from moving the list */}
        {beside && <span onKeyDown={(event) => event.stopPropagation()}>{beside}</span>}
      </div>
      <Command.List className="picker-list" label={label} tabIndex={0}>
        {children}
      </Command.List>
      {footer && <div className="picker-foot">{footer}</div>}
    </Command>
  );
}

export function Choices({ heading, children }: { heading: string; children: ReactNode[] }): ReactNode {
  return children.length > 0 && <Command.Group heading={heading}>{children}</Command.Group>;
}

interface ChoiceProps {
  /** Unique in the picker. */
  id: string;
  icon?: ReactNode;
  detail?: ReactNode;
  trailing?: ReactNode;
  onChoose: () => void;
  children: ReactNode;
}

export function Choice({ id, icon, detail, trailing, onChoose, children }: ChoiceProps): ReactNode {
  return (
    <Command.Item className="menu-item" value={id} onSelect={onChoose}>
      {icon}
      <span className="truncate">{children}</span>
      <span className="truncate faint spacer">{detail}</span>
      {trailing}
    </Command.Item>
  );
}

/** The items that hold every word of the query, those in which a word begins with it first. */
export function matching<Item>(items: Item[], query: string, textOf: (item: Item) => string): Item[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = (item: Item) => {
    const text = ` ${textOf(item).toLowerCase()}`;
    if (!words.every((word) => text.includes(word))) return -1;
    return Number(text.startsWith(` ${words.join(" ")}`)) + Number(words.every((word) => text.includes(` ${word}`)));
  };
  const ranked = items.map((item) => ({ item, rank: rank(item) })).filter(({ rank }) => rank >= 0);
  return ranked.sort((a, b) => b.rank - a.rank).map(({ item }) => item);
}
