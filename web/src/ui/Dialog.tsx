import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Button, IconButton } from "./Button.tsx";
import { useDialogs } from "./dialogs.ts";
import { Toasts } from "./Toasts.tsx";
import { touch } from "./touch.ts";

interface DialogProps {
  title: string;
  onClose: () => void;
  size?: "small" | "medium" | "large";
  /** No title bar and no padding: the children fill the dialog. */
  bare?: boolean;
  /** The label of a first button in the footer, which closes the dialog. */
  cancel?: string;
  /** Buttons, the main one last. */
  footer?: ReactNode;
  children: ReactNode;
}

/** The dialog itself takes the focus, before any field in it can bring up the on-screen keyboard. */
function keepKeyboardDown(dialog: HTMLElement | null): void {
  if (touch) dialog?.focus();
}

/** A modal dialog, open for as long as it is mounted. The focus returns to where it was. */
export function Dialog({ title, onClose, size = "small", bare, cancel, footer, children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement);
  const close = useEffectEvent(onClose);
  useEffect(() => {
    const dialog = { close: () => close() };
    useDialogs.setState((open) => [...open, dialog], true);
    return () => useDialogs.setState((open) => open.filter((other) => other !== dialog), true);
  }, []);
  const returnFocus = (event: Event) => {
    event.preventDefault();
    if (touch || document.activeElement !== document.body) return;
    const stillThere = opener instanceof HTMLElement && opener.isConnected && opener !== document.body;
    (stillThere ? opener : document.querySelector<HTMLElement>("[data-home-focus]"))?.focus();
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        {/* It closes on a click and not on a press, so the double click that opened it does not close it again. */}
        <Radix.Overlay className="scrim" onClick={onClose} />
        <Radix.Content
          className="dialog"
          data-size={size}
          aria-describedby={undefined}
          ref={keepKeyboardDown}
          onCloseAutoFocus={returnFocus}
          onPointerDownOutside={(event) => event.preventDefault()}
        >
          {bare ? (
            <>
              <Radix.Title className="visually-hidden">{title}</Radix.Title>
              {children}
            </>
          ) : (
            <>
              <div className="dialog-head">
                <Radix.Title>{title}</Radix.Title>
                <IconButton icon={X} label="Close" tabIndex={-1} onClick={onClose} />
              </div>
              <div className="dialog-body">{children}</div>
            </>
          )}
          {(cancel || footer) && (
            <div className="dialog-foot">
              {cancel && <Button onClick={onClose}>{cancel}</Button>}
              {footer}
            </div>
          )}
          <Toasts layer="dialog" />
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
