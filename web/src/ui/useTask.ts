import { useState } from "react";
import { useMounted } from "./useMounted.ts";

interface Task {
  busy: boolean;
  /** Why the latest one failed. */
  error: unknown;
  /** Does nothing while an earlier one runs. `wanted` turns false once the component has gone. */
  run: (work: (wanted: () => boolean) => Promise<unknown>) => void;
  clear: () => void;
}

/** Runs what a button starts, and keeps whether it is under way and why it failed. */
export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const isMounted = useMounted();
  const run: Task["run"] = (work) => {
    if (state.busy) return;
    setState({ busy: true });
    work(isMounted).then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error }),
    );
  };
  return { busy: state.busy, error: state.error, run, clear: () => setState(({ busy }) => ({ busy })) };
}
