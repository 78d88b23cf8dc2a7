// A scrolling list whose rows come and go by themselves. A button that has only just slid under a resting pointer, or
// that now acts on something else, takes no click for a moment. Such buttons say in `data-acts` what they act on.

import { type MouseEvent, type PointerEvent, type ReactNode, useEffect, useRef } from "react";

const ARRIVING_MS = 400;

interface Pointer {
  x: number;
  y: number;
  /** What the button under it acts on. */
  acts?: string;
}

/** Notes what is under the pointer, and gives it if it is another button than before. */
function look(pointer: Pointer): HTMLElement | undefined {
  const button = document.elementFromPoint(pointer.x, pointer.y)?.closest<HTMLElement>("[data-acts]");
  const earlier = pointer.acts;
  pointer.acts = button?.dataset.acts;
  return button && pointer.acts !== earlier ? button : undefined;
}

export function SteadyList({ children }: { children: ReactNode }): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const pointer = useRef<Pointer>(undefined);
  useEffect(() => {
    const observer = new MutationObserver(() => {
      const arrived = pointer.current && look(pointer.current);
      if (!arrived) return;
      const stamp = String(performance.now());
      arrived.dataset.arriving = stamp;
      setTimeout(() => arrived.dataset.arriving === stamp && delete arrived.dataset.arriving, ARRIVING_MS);
    });
    if (list.current)
      observer.observe(list.current, { subtree: true, childList: true, attributeFilter: ["data-acts"] });
    return () => observer.disconnect();
  }, []);

  const move = ({ clientX: x, clientY: y }: PointerEvent) => {
    pointer.current = { x, y };
    look(pointer.current);
  };
  const leave = ({ pointerType }: PointerEvent) => {
    // A finger leaves after each tap, and its next may well land on the same spot.
    if (pointerType !== "touch") pointer.current = undefined;
  };
  const hold = (event: MouseEvent) => {
    const isByPointer = event.detail > 0;
    if (isByPointer && (event.target as Element).closest("[data-arriving]")) event.stopPropagation();
  };
  return (
    <div
      ref={list}
      className="pane-scroll"
      onPointerMove={move}
      onPointerDown={move}
      onPointerLeave={leave}
      onScroll={() => pointer.current && look(pointer.current)}
      onClickCapture={hold}
    >
      {children}
    </div>
  );
}
