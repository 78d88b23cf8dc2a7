// Reading JSON whose shape is not known: its values as text, and their places in the source.

export type Span = [start: number, end: number];

const encoder = new TextEncoder();

export function sizeOf(text: string): number {
  return encoder.encode(text).length;
}

/** Turns offsets in a text's UTF-8 bytes into indices of the string. */
export function spanOf(text: string, start: number, end: number): Span {
  const bytes = encoder.encode(text);
  const index = (offset: number) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, offset)).length;
  return [index(start), index(end)];
}

/** The places of what the array or object at `opening` holds, in valid JSON. An object's keys and values alternate. */
export function childrenOf(json: string, opening: number): Span[] {
  const spans: Span[] = [];
  let depth = 0;
  let start = -1;
  let end = -1;
  for (let at = opening + 1; at < json.length && depth >= 0; at++) {
    const character = json.charAt(at);
    if (depth === 0 && ",:]}".includes(character)) {
      if (start >= 0) spans.push([start, end]);
      start = -1;
    } else if (character > " ") {
      if (start < 0) start = at;
      if (character === '"') for (at++; json[at] !== '"'; ) at += json[at] === "\\" ? 2 : 1;
      end = at + 1;
    }
    if ("[{".includes(character)) depth++;
    else if ("]}".includes(character)) depth--;
  }
  return spans;
}

/** The members of the object at `opening`. `whole` spans a member's name and value. */
export function membersOf(json: string, opening: number): { name: string; value: Span; whole: Span }[] {
  const spans = childrenOf(json, opening);
  return spans.flatMap((value, index) => {
    const key = spans[index - 1];
    if (index % 2 === 0 || !key) return [];
    return { name: String(JSON.parse(json.slice(...key))), value, whole: [key[0], value[1]] };
  });
}

export function field(name: string, value: unknown): string {
  return `${name}: ${plain(value)}`;
}

export function plain(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

export function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
