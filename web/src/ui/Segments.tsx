import type { LucideIcon } from "lucide-react";
import { RadioGroup } from "radix-ui";
import type { ReactNode } from "react";
import { formatNumber } from "../text/format.ts";
import "./segments.css";

interface SegmentsProps<Value extends string> {
  label: string;
  options: readonly { value: Value; label: string; icon?: LucideIcon; amount?: number }[];
  small?: boolean;
  value: Value;
  onChange: (value: Value) => void;
}

/** A choice among a few, all of them in view. */
export function Segments<Value extends string>(props: SegmentsProps<Value>): ReactNode {
  const { label, options, small, value, onChange } = props;
  return (
    <RadioGroup.Root
      className="segments"
      data-small={small}
      aria-label={label}
      value={value}
      onValueChange={(next) => onChange(next as Value)}
    >
      {options.map(({ value, label, icon: Icon, amount }) => (
        <RadioGroup.Item key={value} value={value}>
          {Icon && <Icon />}
          {label}
          {amount !== undefined && <span>{formatNumber(amount)}</span>}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}
