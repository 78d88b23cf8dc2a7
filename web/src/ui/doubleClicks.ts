// A double click acts once. Its first click can put another control under the pointer, or give this one another
// meaning, so the second is dropped before any handler sees it. Selecting a word by double click works as ever.

/** What acts as the mouse button goes down, such as a tab. */
const PRESSED = "button, [role=tab], [role=option]";
/** What takes quick clicks one by one, for as long as it stays under the pointer: toggles, and what asks to. */
const REPEATING = "[data-repeats], [aria-expanded], [aria-pressed], [role=switch], [role=checkbox], input, summary";

export function dropSecondClicks(): void {
  let first: Element | null = null;
  const judge = (event: MouseEvent) => {
    if (!(event.target instanceof Element)) return;
    const pressing = event.type === "mousedown";
    const repeating = event.target.closest(REPEATING);
    if (event.detail < 2) {
      if (pressing) first = repeating;
    } else if ((repeating === null || repeating !== first) && (!pressing || event.target.closest(PRESSED))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  addEventListener("mousedown", judge, true);
  addEventListener("click", judge, true);
}
