import { useEffect, useRef, useState } from "react";

interface Attempt {
  busy: boolean;
  /** Why the latest one failed. */
  error: unknown;
  /** Does nothing while an earlier one runs. `wanted` turns false once the component has gone. */
  run: (work: (wanted: () => boolean) => Promise<unknown>) => void;
  clear: () => void;
}

/** Runs what a button starts, and keeps whether it is under way and why it failed. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const mounted = useRef(false);
  useEffect(() => {
    mounted.current = true;
    return () => {
      mounted.current = false;
    };
  }, []);
  const run: Attempt["run"] = (work) => {
    if (state.busy) return;
    setState({ busy: true });
    work(() => mounted.current).then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error }),
    );
  };
  return { busy: state.busy, error: state.error, run, clear: () => setState(({ busy }) => ({ busy })) };
}
