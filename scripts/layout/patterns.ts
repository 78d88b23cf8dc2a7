// Turns the sections that ran into patterns for the linker, which must match in other builds too.

/** The code of one function, as the linker's map lists it. */
export interface Section {
  name: string;
  address: number;
  size: number;
}

/** A pattern may take in this many bytes that did not run, and this share of those that did. */
const SPARE_BYTES = 64;
const SPARE_SHARE = 0.1;

/** The functions in a map that `lld` wrote, by address. */
export function readMap(map: string): Section[] {
  const rows = map.matchAll(/^ *([0-9a-f]+) +[0-9a-f]+ +([0-9a-f]+) +\d+ +\S.*:\((\.text\.\S+)\)$/gm);
  const sections = [...rows].map(([, address = "", size = "", name = ""]) => ({
    name,
    address: Number.parseInt(address, 16),
    size: Number.parseInt(size, 16),
  }));
  return sections.filter(({ size }) => size > 0);
}

/**
 * The patterns that a name gives, from the widest to the narrowest, which are cut after each of its words. They leave open
 * what differs between builds in a name of Rust's v0 form: the crates' hashes, and the offsets of references within it.
 */
function patternsOf(name: string): string[] {
  const open = name
    .replace(/(\.llvm)?\.\d+$/, "")
    .replace(/Cs[0-9A-Za-z]{8,11}_/g, "Cs*_")
    .replace(/B[0-9A-Za-z]{1,2}_/g, "B*_");
  const ends = [...open.matchAll(/(?<=[a-z]{3})(?=[A-Z0-9])|$/g)].map(({ index }) => index);
  return ends.map((end) => `${open.slice(0, end)}*`);
}

/** `pieces` are what stands between the stars of a pattern that ends with one. */
function matches(name: string, pieces: string[]): boolean {
  let from = 0;
  return pieces.every((piece, index) => {
    const at = index === 0 ? (name.startsWith(piece) ? 0 : -1) : name.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}

export function bytes(sections: Iterable<Section>): number {
  return [...sections].reduce((sum, { size }) => sum + size, 0);
}

/**
 * Patterns that take all that `ran` out of `unplaced`, and little else. Each is as wide as it can be, so that it also
 * takes functions that are added beside those later.
 */
export function place(ran: Set<Section>, unplaced: Set<Section>): string[] {
  const patterns: string[] = [];
  for (const section of [...ran].sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (!unplaced.has(section)) continue;
    let taken = [...unplaced];
    const isTight = (pattern: string): boolean => {
      const pieces = pattern.split("*");
      taken = taken.filter(({ name }) => matches(name, pieces));
      const used = bytes(taken.filter((other) => ran.has(other)));
      return bytes(taken) - used <= SPARE_BYTES + used * SPARE_SHARE;
    };
    patterns.push(
      patternsOf(section.name).find((pattern, index, all) => isTight(pattern) || index === all.length - 1) ?? "",
    );
    for (const other of taken) unplaced.delete(other);
  }
  return patterns.sort();
}
