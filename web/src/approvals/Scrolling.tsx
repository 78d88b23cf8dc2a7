// A card that scrolls, and says so for as long as some of it lies below its edge.

import { ChevronsDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useImperativeHandle, useLayoutEffect, useRef, useState } from "react";
import { Button } from "../ui/Button.tsx";

/** Less than this below the edge is only padding. */
const SLACK = 6;

export function Scrolling({ className = "", ref, children, ...rest }: ComponentProps<"div">): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  useImperativeHandle(ref, () => scroller.current as HTMLDivElement, []);
  const [more, setMore] = useState(false);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => setMore(element.scrollHeight - element.scrollTop - element.clientHeight > SLACK);
    const sizes = new ResizeObserver(measure);
    const watchParts = () => {
      for (const part of [element, ...element.children]) sizes.observe(part);
    };
    // Markdown's blocks come later than the card.
    const parts = new MutationObserver(watchParts);
    parts.observe(element, { childList: true });
    element.addEventListener("scroll", measure);
    watchParts();
    measure();
    return () => {
      sizes.disconnect();
      parts.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, []);
  const turnPage = () => scroller.current?.scrollBy({ top: scroller.current.clientHeight * 0.8 });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div ref={scroller} className={`card ${className}`} tabIndex={0} {...rest}>
      {children}
      {more && (
        <div className="more-below">
          <Button small icon={ChevronsDown} tabIndex={-1} data-repeats onClick={turnPage}>
            More below
          </Button>
        </div>
      )}
    </div>
  );
}
