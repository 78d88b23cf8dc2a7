// The worker's only way into its log. It writes failures alone, and takes e-mail addresses out of them.

const ADDRESS = /[^\s"<>]+(@|%40)[^\s"<>]+/gi;

/** Of the causes, only errors and texts are written, because any other object may be a person's record. */
export function logFailure(what: string, ...causes: unknown[]): void {
  const words = [what, ...causes].filter((cause) => cause instanceof Error || typeof cause === "string");
  console.error(words.join(" ").replace(ADDRESS, "[address]"));
}
