// Keeps the conversation at its end while the person is there, and asks for pages as they near an edge.

import { type RefObject, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useConnection } from "../state/connection.ts";
import { reachesTail } from "./pages.ts";

const AT_END_PX = 6;
const NEAR_EDGE_PX = 1200;
const FAR_FROM_END_PX = 160;

interface Scrolling {
  scroller: RefObject<HTMLElement | null>;
  /** Whether the end is out of sight. */
  away: boolean;
  setFollowing: (following: boolean) => void;
}

export function useScrolling(startAtEnd: boolean): Scrolling {
  const { live } = useConnection();
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(startAtEnd);
  const [away, setAway] = useState(!startAtEnd);

  const setFollowing = useCallback((follow: boolean) => {
    following.current = follow;
    if (follow) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  useLayoutEffect(() => setFollowing(following.current), [setFollowing]);

  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    let last = { top: element.scrollTop, height: element.scrollHeight };

    const settle = (resized: boolean) => {
      const atTail = reachesTail(live.store.getState().pages);
      const { scrollHeight: height, clientHeight } = element;
      const distance = () => height - clientHeight - element.scrollTop;
      // The list also moves itself when it measures rows. That changes the height; the person's scrolling does not.
      const scrolledUp = element.scrollTop < last.top && height === last.height;
      if (!atTail || (scrolledUp && distance() > AT_END_PX)) following.current = false;
      else if (distance() <= AT_END_PX && !scrolledUp) following.current = true;
      if (following.current && (resized || height !== last.height)) element.scrollTop = height;
      last = { top: element.scrollTop, height };
      setAway(!following.current && (!atTail || distance() > FAR_FROM_END_PX));
      if (last.top < NEAR_EDGE_PX) live.loadOlder();
      if (distance() < NEAR_EDGE_PX) live.loadNewer();
    };

    const listening = new AbortController();
    const options = { signal: listening.signal, passive: true };
    const release = (wanted: boolean) => {
      if (wanted && element.scrollTop > 0) following.current = false;
    };
    element.addEventListener("scroll", () => settle(false), options);
    element.addEventListener("wheel", ({ deltaY }) => release(deltaY < 0), options);
    element.addEventListener("keydown", ({ key }) => release(["ArrowUp", "PageUp", "Home"].includes(key)), options);
    // What the person unfolds stays under the pointer.
    const unfolds = ({ target }: MouseEvent) => target instanceof Element && !!target.closest("[aria-expanded=false]");
    element.addEventListener("click", (click) => release(unfolds(click)), options);
    const observer = new ResizeObserver(() => settle(true));
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, [live]);

  return { scroller, away, setFollowing };
}
