// The places for notices. They take room of their own in whatever is in front, and so never cover a control.

import { CircleAlert, X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect } from "react";
import { create } from "zustand";
import { Button, IconButton } from "./Button.tsx";
import { dismiss, dismissLater, keep, type Notice, useNotices } from "./notices.ts";
import { withCode } from "./states.tsx";

/** From the back to the front. */
const LAYERS = ["window", "dock", "drawer", "dialog"] as const;
type Layer = (typeof LAYERS)[number];

interface Place {
  id: string;
  depth: number;
  /** The notices that stay behind it. What was said in passing before a dialog opened is not about that dialog. */
  earlier: Notice[];
}

/** The places that are on the page, the frontmost last. */
const usePlaces = create<Place[]>(() => []);

export function Toasts({ layer = "window" }: { layer?: Layer }): ReactNode {
  const id = useId();
  useLayoutEffect(() => {
    const earlier = layer === "dialog" ? useNotices.getState().notices.filter(({ failed }) => !failed) : [];
    const place = { id, depth: LAYERS.indexOf(layer), earlier };
    usePlaces.setState((places) => [...places, place].sort((a, b) => a.depth - b.depth), true);
    return () => usePlaces.setState((places) => places.filter((other) => other !== place), true);
  }, [id, layer]);
  const places = usePlaces();
  const isHere = (notice: Notice) => places.findLast(({ earlier }) => !earlier.includes(notice))?.id === id;
  const notices = useNotices((state) => state.notices).filter(isHere);
  return (
    <div className="toasts" data-layer={layer} aria-live="polite">
      {notices.map((notice) => (
        <Toast key={notice.text} notice={notice} />
      ))}
    </div>
  );
}

/** It stays while the pointer is on it, so that nothing slides under a click on its button. */
function Toast({ notice }: { notice: Notice }): ReactNode {
  const { failed, text, action } = notice;
  const act = () => {
    dismiss(notice);
    action?.run();
  };
  return (
    <div className="toast" onPointerMove={() => keep(notice)} onPointerLeave={() => dismissLater(notice)}>
      {failed && <CircleAlert />}
      <p className="spacer">{withCode(text)}</p>
      {action && (
        <Button small onClick={act}>
          {action.label}
        </Button>
      )}
      <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(notice)} />
    </div>
  );
}
