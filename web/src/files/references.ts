// Reads the ways in which people and models name a place in a file. Whether there is such a file is the daemon's to say.

export interface Reference {
  path: string;
  line?: number;
  end?: number;
}

/** `:41`, `:3:7`, `:3-9`, `#L3`, `#L3-L9` or `(3,7)`. */
const PLACE = String.raw`:L?(\d+)(?::\d+)?(?:[-–]L?(\d+)(?::\d+)?)?|#L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?|\((\d+),\d+\)`;
const ENDING = new RegExp(`(?:${PLACE}):?$`);
const WORD = new RegExp(String.raw`(?:\b[A-Za-z]:(?=[/\\]))?[\p{L}\p{M}\p{N}_.~@+/\\-]+(?:${PLACE})?`, "gu");
const EXTENSION = /\.\p{L}[\p{L}\p{N}_-]*$/u;
/** Such as Makefile and LICENSE. */
const BARE_NAME = /^(?:[A-Z][a-z]+file|[A-Z]{6,})$/;
const LONGEST = 500;

export function parseReference(text: string): Reference {
  const found = ENDING.exec(text);
  if (!found) return { path: text };
  const [line, end] = found.slice(1).filter(Boolean).map(Number);
  return { path: text.slice(0, found.index), line, end };
}

/** What a code span names, if it may be a file. */
export function referenceInCode(text: string): Reference | undefined {
  if (text.length > LONGEST) return undefined;
  const reference = parseReference(text.trim());
  const { path } = reference;
  return EXTENSION.test(path) || BARE_NAME.test(path) || /[/\\][^\s/\\]+$/.test(path) ? reference : undefined;
}

/** What a link's address names. Its words may add the line, as in `[a.rs:41](src/a.rs)`. */
export function referenceInLink(address: string, words: string): Reference | undefined {
  if (address.length > LONGEST || words.length > LONGEST) return undefined;
  const reference = parseReference(decoded(address).replace(/^file:\/\/(\/(?=[a-z]:))?/i, ""));
  const path = reference.path.replace(/#[^/]*$/, "");
  const place = reference.line === undefined ? parseReference(words.replaceAll("`", "")) : reference;
  return path ? { ...place, path } : undefined;
}

/** The words of a sentence that may name files, each with where it stands. */
export function referencesInProse(text: string): (Reference & { from: number; to: number })[] {
  const references = [];
  // Most text has none, and is passed over at once.
  for (const { 0: whole, index: from } of /\.\p{L}|:\d|#L/u.test(text) ? text.matchAll(WORD) : []) {
    if (whole.length > LONGEST) continue;
    const word = whole.replace(/[.-]+$/, "");
    const reference = parseReference(word);
    const hasLine = reference.line !== undefined && /\p{L}/u.test(reference.path);
    if (hasLine || EXTENSION.test(reference.path)) references.push({ ...reference, from, to: from + word.length });
  }
  return references;
}

function decoded(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}
