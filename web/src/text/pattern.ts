// Patterns that find what the person has typed.

/** Matches each place where a text holds one of these very strings, in any case. */
export function patternFor(...spellings: string[]): RegExp {
  return new RegExp(spellings.map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "giu");
}
