// Splits a command line into words as a shell would, and writes words back as one. Nothing is run or expanded.

/** A word, with whether it had a sign that only a shell understands, such as `|` or `&&`, outside quotes. */
export interface Word {
  text: string;
  isOperator: boolean;
}

const PIECE = /'([^']*)'|"((?:\\.|[^"\\])*)"|(\\[\s"'$]|\\|[^\s"'\\]+)/gy;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[\s"']|[^\s"'])+/g;

/**
 * A backslash escapes only a space, a quote or a `$`, and is otherwise itself, as in a Windows path. `$NAME` becomes
 * `${NAME}`, which is how the config names a variable. It throws if a quote is not closed.
 */
export function splitWords(line: string): Word[] {
  // A document's curly quotes, and a line that goes on after a backslash, which a field turns into spaces.
  const plain = line.replace(/[“”]/g, '"').replace(/(^|\s)\\(?=\s|$)/g, " ");
  if (/\S/.test(plain.replace(WORD, ""))) throw new Error("A quote is not closed.");
  return (plain.match(WORD) ?? []).map((word) => ({
    text: word.replace(PIECE, (_, single?: string, double?: string, bare?: string) => {
      if (bare !== undefined) return /^\\[\s"'$]$/.test(bare) ? bare.slice(1) : withVariables(bare);
      return single ?? withVariables(double ?? "").replace(/\\(["$])/g, "$1");
    }),
    isOperator: /^(?:\|\|?|&&?|;|\d?>.*|<)$/.test(word),
  }));
}

export function withVariables(text: string): string {
  return text.replace(/(?<![\\\w])\$([A-Z_][A-Z\d_]*)\b/g, "$${$1}");
}

/** The word as `splitWords` reads it back. */
export function quoted(word: string): string {
  if (/^[^\s"'“”|&;<>]+$/.test(word) && splitWords(word)[0]?.text === word) return word;
  return `'${word.replaceAll("'", `'"'"'`)}'`;
}
