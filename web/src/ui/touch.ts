/** Whether the person uses a finger. A field then gets the focus only when tapped, as that brings up the keyboard. */
export const touch = globalThis.matchMedia?.("(hover: none) and (pointer: coarse)").matches ?? false;
