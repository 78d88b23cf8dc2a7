import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import { Button } from "./Button.tsx";

interface MenuProps extends Pick<Radix.DropdownMenuProps, "open" | "onOpenChange"> {
  /** A button. */
  trigger: ReactElement;
  align?: "start" | "end";
  children: ReactNode;
}

export function Menu({ trigger, align = "start", children, ...state }: MenuProps): ReactNode {
  // An item that moved the focus, to a dialog or a field, keeps it there.
  const keepMovedFocus = (event: Event) => {
    if (document.activeElement !== document.body) event.preventDefault();
  };
  return (
    <Radix.Root modal={false} {...state}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          className="menu"
          align={align}
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={keepMovedFocus}
          loop
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, children, ...rest }: MenuItemProps): ReactNode {
  return (
    <Radix.Item className="menu-item" data-danger={danger} {...rest}>
      {Icon && <Icon />}
      <span className="spacer">{children}</span>
    </Radix.Item>
  );
}

export function MenuSeparator(): ReactNode {
  return <Radix.Separator className="menu-separator" />;
}

export interface Option<Value extends string> {
  value: Value;
  label: string;
  detail?: string;
  icon?: LucideIcon;
}

interface SelectProps<Value extends string>
  extends Pick<ComponentProps<typeof Button>, "variant" | "small" | "disabled"> {
  label: string;
  options: readonly Option<Value>[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Select<Value extends string>(props: SelectProps<Value>): ReactNode {
  const { label, options, value, onChange, ...button } = props;
  const chosen = options.find((option) => option.value === value);
  const shown = chosen?.label ?? value;
  const trigger = (
    <Button icon={chosen?.icon} aria-label={`${label}: ${shown}`} title={label} {...button}>
      <span className="truncate">{shown}</span>
      <ChevronDown className="faint" />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <Radix.RadioGroup value={value} onValueChange={(next) => onChange(next as Value)}>
        {options.map(({ value, label, detail, icon: Icon }) => (
          <Radix.RadioItem key={value} value={value} textValue={label} className="menu-item">
            {Icon && <Icon />}
            <span className="spacer">
              {label}
              {detail && <small>{detail}</small>}
            </span>
            <span className="menu-check">
              <Radix.ItemIndicator asChild>
                <Check />
              </Radix.ItemIndicator>
            </span>
          </Radix.RadioItem>
        ))}
      </Radix.RadioGroup>
    </Menu>
  );
}
