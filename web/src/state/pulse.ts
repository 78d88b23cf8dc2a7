import { useEffect, useState } from "react";

/** A counter that rises at an interval while `active` and on screen, for what changes without an event. */
export function usePulse(active: boolean, milliseconds: number): number {
  const [beats, setBeats] = useState(0);
  useEffect(() => {
    if (!active) return;
    const timer = setInterval(() => document.hidden || setBeats((beats) => beats + 1), milliseconds);
    return () => clearInterval(timer);
  }, [active, milliseconds]);
  return beats;
}
