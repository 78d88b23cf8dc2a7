// Finds the characters that draw nothing, reorder their neighbours or pass for a space, and spells them out.

/** Controls, what Unicode lets a display ignore, and the blank Braille pattern. */
const INVISIBLE = String.raw`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]`;
/** Emoji are written with one of these selectors after a symbol. */
const EMOJI_SELECTOR = String.raw`(?<=\P{ASCII})(?<!${INVISIBLE})\ufe0f`;

/** The source of a pattern, for the flag `u`, that matches one hidden character. A tab or a line feed is none. */
export const HIDDEN = String.raw`(?![\n\t]|${EMOJI_SELECTOR})${INVISIBLE}`;

const EACH_HIDDEN = new RegExp(HIDDEN, "gu");
/** The scripts of East Asia are written with the wide space, so it is usual after their characters. */
const EACH_UNUSUAL_SPACE = /(?! |(?<=[^\p{ASCII}\s])\u3000)\p{Zs}/gu;

/** Spells out hidden characters, so that text to approve is what it seems. */
export function revealHidden(text: string): string {
  return text.replace(EACH_HIDDEN, spelled);
}

/** Spells out the spaces that look like the ordinary one, at which a shell does not part words. */
export function revealSpaces(text: string): string {
  return text.replace(EACH_UNUSUAL_SPACE, spelled);
}

/** As in `‹U+200B›`. */
export function spelled(character: string): string {
  return `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
}
