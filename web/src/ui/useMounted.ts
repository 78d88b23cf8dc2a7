// Lets work that outlasts a component find out that the component has gone.

import { useEffect, useRef } from "react";

/** Gives the function that says whether the component is on the page. */
export function useMounted(): () => boolean {
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => {
      mounted.current = false;
    };
  }, []);
  return () => mounted.current;
}
