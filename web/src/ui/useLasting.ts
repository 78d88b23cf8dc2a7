// Tells a state that lasts from one that passes too quickly to be worth showing.

import { useEffect, useState } from "react";

/** Whether the condition has held for this long without a break. */
export function useLasting(condition: boolean, milliseconds: number): boolean {
  const [lasting, setLasting] = useState(false);
  useEffect(() => {
    setLasting(false);
    const timer = condition ? setTimeout(() => setLasting(true), milliseconds) : undefined;
    return () => clearTimeout(timer);
  }, [condition, milliseconds]);
  return lasting;
}
