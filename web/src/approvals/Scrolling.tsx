// A card that scrolls, and says so for as long as some of it lies below its edge.

import { ChevronsDown } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../ui/Button.tsx";

/** Less than this below the edge is only padding. */
const SLACK = 6;

export function Scrolling({ children }: { children: ReactNode }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => setMore(element.scrollHeight - element.scrollTop - element.clientHeight > SLACK);
    const observer = new ResizeObserver(measure);
    for (const part of [element, ...element.children]) observer.observe(part);
    element.addEventListener("scroll", measure);
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, []);
  const turnPage = () => scroller.current?.scrollBy({ top: scroller.current.clientHeight * 0.8 });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div ref={scroller} className="card" tabIndex={0}>
      {children}
      {more && (
        <p className="more-below">
          <Button small icon={ChevronsDown} tabIndex={-1} data-repeats onClick={turnPage}>
            More below
          </Button>
        </p>
      )}
    </div>
  );
}
