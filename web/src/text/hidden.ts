/** Spells out characters that draw nothing or reorder their neighbours, so that text to approve is what it seems. */
export function revealHidden(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `‹U+${code}›`;
  });
}
