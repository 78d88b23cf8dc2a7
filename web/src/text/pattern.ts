/** Matches each place where a text holds these very characters, in any case. */
export function patternFor(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
}
