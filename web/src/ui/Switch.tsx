// A switch that turns something on or off.

import { Switch as Radix } from "radix-ui";
import type { ReactNode } from "react";

interface SwitchProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  id?: string;
  disabled?: boolean;
}

export function Switch({ label, onChange, ...rest }: SwitchProps): ReactNode {
  return (
    <Radix.Root className="switch" aria-label={label} onCheckedChange={onChange} {...rest}>
      <Radix.Thumb />
    </Radix.Root>
  );
}
