// Which of the sessions that need you have their row in sight in the sidebar's list.

import { type RefObject, useLayoutEffect, useRef } from "react";
import { create } from "zustand";

/** By the session's key. */
export const useInSight = create<Record<string, boolean>>(() => ({}));

/** Gives the ref for a session's row. With a null key, nothing is watched. */
export function useRowInSight(key: string | null): RefObject<HTMLLIElement | null> {
  const row = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (key === null || !row.current) return;
    const note = (inSight: boolean) => useInSight.setState({ [key]: inSight });
    const observer = new IntersectionObserver((entries) => note((entries.at(-1)?.intersectionRatio ?? 0) >= 0.5), {
      threshold: 0.5,
    });
    observer.observe(row.current);
    note(true);
    return () => {
      observer.disconnect();
      note(false);
    };
  }, [key]);
  return row;
}
