// Menus, and the choice of one value from a menu. Their library loads once a pointer or the focus comes to one.

import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import {
  type ComponentProps,
  cloneElement,
  createContext,
  type KeyboardEvent,
  type PointerEvent,
  type ReactElement,
  type ReactNode,
  type Ref,
  type RefObject,
  use,
  useEffect,
  useId,
  useImperativeHandle,
  useRef,
  useState,
} from "react";
import { Button } from "./Button.tsx";
import { reportFailure } from "./notices.ts";

type Parts = typeof import("./menuParts.ts").Radix;

const PartsContext = createContext<Parts | undefined>(undefined);

function useParts(): Parts {
  const parts = use(PartsContext);
  if (!parts) throw new Error("A menu's item stands outside a menu.");
  return parts;
}

interface MenuProps {
  trigger: ReactElement<ComponentProps<"button">>;
  align?: "start" | "end";
  /** Without it, the menu keeps this itself. */
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
  children: ReactNode;
}

export function Menu({ trigger, align = "start", children, ...state }: MenuProps): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const [Radix, setParts] = useState<Parts>();
  const [ownOpen, setOwnOpen] = useState(false);
  const open = state.open ?? ownOpen;
  const setOpen = (open: boolean) => {
    setOwnOpen(open);
    state.onOpenChange?.(open);
  };
  // `lazy` would not do, as React holds back what has suspended for 0.3 s.
  const load = () => import("./menuParts.ts").then((module) => setParts(module.Radix));
  const prepare = () => void load().catch(() => {});
  useEffect(() => {
    if (!open || Radix) return;
    load().catch(() => {
      setOpen(false);
      reportFailure("The menu could not be loaded. Check the connection, and reload the page.");
    });
  });
  const onPointerDown = (event: PointerEvent) => {
    if (event.button !== 0 || event.ctrlKey || trigger.props.disabled) return;
    // The button would take the focus from the list.
    if (!open) event.preventDefault();
    setOpen(!open);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!["Enter", " ", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    setOpen(event.key === "ArrowDown" || !open);
  };
  // An item that moved the focus, to a dialog or a field, keeps it there.
  const keepMovedFocus = (event: Event) => {
    if (document.activeElement !== document.body) event.preventDefault();
  };
  const roles = { id, "aria-haspopup": "menu", "aria-expanded": open } as const;
  const handlers = { onPointerEnter: prepare, onFocus: prepare, onPointerDown, onKeyDown };
  return (
    <>
      {cloneElement(trigger, { ref: button, ...roles, ...handlers })}
      {Radix && (
        <Radix.Root modal={false} open={open} onOpenChange={setOpen}>
          <Radix.Trigger asChild>
            <StandIn button={button} />
          </Radix.Trigger>
          <Radix.Portal>
            <Radix.Content
              className="menu"
              aria-labelledby={id}
              align={align}
              sideOffset={4}
              collisionPadding={8}
              onCloseAutoFocus={keepMovedFocus}
              loop
            >
              <PartsContext value={Radix}>{children}</PartsContext>
            </Radix.Content>
          </Radix.Portal>
        </Radix.Root>
      )}
    </>
  );
}

/** Hands the library a button that was there before it. A new one would lose the focus. */
function StandIn({ button, ref }: { button: RefObject<HTMLElement | null>; ref?: Ref<HTMLElement> }): ReactNode {
  useImperativeHandle(ref, () => button.current as HTMLElement, [button]);
  return null;
}

interface MenuItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, children, ...rest }: MenuItemProps): ReactNode {
  const Radix = useParts();
  return (
    <Radix.Item className="menu-item" data-danger={danger} {...rest}>
      {Icon && <Icon />}
      <span className="spacer">{children}</span>
    </Radix.Item>
  );
}

export function MenuSeparator(): ReactNode {
  const Radix = useParts();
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
  const { label, options, value, onChange: _onChange, ...button } = props;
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
      <Options {...props} />
    </Menu>
  );
}

function Options<Value extends string>({ options, value, onChange }: SelectProps<Value>): ReactNode {
  const Radix = useParts();
  return (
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
  );
}
