import { CircleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "./Button.tsx";
import { dismiss, useNotices } from "./notices.ts";

export function Toasts(): ReactNode {
  const notices = useNotices((state) => state.notices);
  return (
    <div className="toasts" aria-live="polite">
      {notices.map((notice) => (
        <div key={notice.text} className="toast">
          {notice.failed && <CircleAlert />}
          <p>{notice.text}</p>
          {notice.action && (
            <Button
              small
              onClick={() => {
                dismiss(notice);
                notice.action?.run();
              }}
            >
              {notice.action.label}
            </Button>
          )}
          <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
        </div>
      ))}
    </div>
  );
}
