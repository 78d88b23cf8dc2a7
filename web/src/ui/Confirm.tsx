import type { ReactNode } from "react";
import { Button } from "./Button.tsx";
import { Dialog } from "./Dialog.tsx";
import { Failure } from "./states.tsx";
import { useTask } from "./useTask.ts";

interface ConfirmProps {
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  failureTitle?: string;
  disabled?: boolean;
  danger?: boolean;
  size?: "small" | "medium";
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that is hard to take back, and stays open with the cause if it fails. */
export function Confirm(props: ConfirmProps): ReactNode {
  const { title, action, failureTitle, disabled, danger, size, onConfirm, onClose, children } = props;
  const { busy, error, run } = useTask();
  const confirm = () => run(() => onConfirm().then(onClose));
  const footer = (
    <Button variant={danger ? "danger" : "primary"} disabled={disabled || busy} onClick={confirm}>
      {action}
    </Button>
  );
  return (
    <Dialog title={title} size={size} cancel="Cancel" footer={footer} onClose={onClose}>
      {error !== undefined && <Failure title={failureTitle} error={error} />}
      {children}
    </Dialog>
  );
}
