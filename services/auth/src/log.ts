// The worker's only way into its log. It writes failures alone, and takes e-mail addresses out of them.

const ADDRESS = /[^\s"<>]+(@|%40)[^\s"<>]+/gi;
const LONGEST_LINE = 500;

/** Of the causes, only errors and texts are written, because any other object may be a person's record. */
export function logFailure(what: string, ...causes: unknown[]): void {
  const words = [what, ...causes].filter((cause) => cause instanceof Error || typeof cause === "string");
  const line = words.join(" ");
  // A line may quote a request, and the pattern is slow on a long word. The word that is cut goes whole, as half an
  // address would no longer be recognized.
  const short = line.length > LONGEST_LINE ? line.slice(0, LONGEST_LINE).replace(/\S*$/, "…") : line;
  console.error(short.replace(ADDRESS, "[address]"));
}
