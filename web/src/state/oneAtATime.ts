// Keeps work that is asked for in bursts from running twice at once.

/** Calls that come while the work runs make it run once more. */
export function oneAtATime(work: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work();
    }
    running = false;
  };
}
