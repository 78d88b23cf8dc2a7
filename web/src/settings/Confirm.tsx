import type { ReactNode } from "react";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Failure } from "../ui/states.tsx";
import { useAttempt } from "../ui/useAttempt.ts";

interface ConfirmProps {
  title: string;
  /** The label of the button that goes ahead. */
  action: string;
  danger?: boolean;
  size?: "small" | "medium";
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that is hard to take back, and stays open with the cause if it fails. */
export function Confirm({ title, action, danger, size, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  const { error, run } = useAttempt();
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant={danger ? "danger" : "primary"} onClick={() => run(() => onConfirm().then(onClose))}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} size={size} footer={footer} onClose={onClose}>
      {error !== undefined && <Failure error={error} />}
      {children}
    </Dialog>
  );
}
