// Questions come and go by themselves, and keys change their meaning with them. These rules keep a key that is already
// on its way from doing what the person did not mean.

import { useEffect, useState } from "react";

/** A key pressed sooner than this after a change was meant for what stood there before. */
export const NOTICE_MS = 400;

/** Whether a question is open, or went too recently for the person to have noticed. */
export function useLingering(asking: boolean): boolean {
  const [lingering, setLingering] = useState(asking);
  if (asking && !lingering) setLingering(true);
  useEffect(() => {
    if (asking) return;
    const timer = setTimeout(() => setLingering(false), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [asking]);
  return lingering;
}
