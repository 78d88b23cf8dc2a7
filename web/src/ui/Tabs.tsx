// A bar of tabs, and the content of the chosen one.

import type { LucideIcon } from "lucide-react";
import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";

interface TabsProps<Value extends string> {
  label: string;
  tabs: readonly { value: Value; label: string; icon?: LucideIcon }[];
  value: Value;
  onChange: (value: Value) => void;
  vertical?: boolean;
  /** On the root, which holds a `.tab-bar` and a `.tab-panel`. */
  className?: string;
  /** Shown in the bar after the tabs. */
  beside?: ReactNode;
  /** The content of the chosen tab. */
  children: ReactNode;
}

export function Tabs<Value extends string>(props: TabsProps<Value>): ReactNode {
  return (
    <Radix.Root
      className={props.className}
      value={props.value}
      onValueChange={(value) => props.onChange(value as Value)}
      orientation={props.vertical ? "vertical" : "horizontal"}
    >
      <div className="tab-bar">
        <Radix.List className="tab-list" aria-label={props.label}>
          {props.tabs.map(({ value, label, icon: Icon }) => (
            <Radix.Trigger key={value} value={value} className="tab">
              {Icon && <Icon />}
              {label}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {props.beside}
      </div>
      <Radix.Content className="tab-panel" value={props.value}>
        {props.children}
      </Radix.Content>
    </Radix.Root>
  );
}
