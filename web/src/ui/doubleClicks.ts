// A double click acts once. Its first click can put another control under the pointer, or give this one another
// meaning, so the second is dropped before any handler sees it. Selecting a word by double click works as ever.

/** What acts as the mouse button goes down, such as a tab. */
const PRESSED = "button, [role=tab], [role=option]";
/** What takes quick clicks one by one, for as long as it stays under the pointer: toggles, and what asks to. */
const REPEATING = "[data-repeats], [aria-expanded], [aria-pressed], [role=switch], [role=checkbox], input, summary";

const DOUBLE_TAP_MS = 300;
const DOUBLE_TAP_PIXELS = 24;

/** iOS counts every tap as a first click. */
function isDoubleTap(before: PointerEvent, now: PointerEvent): boolean {
  const distance = Math.hypot(now.clientX - before.clientX, now.clientY - before.clientY);
  const isQuick = now.timeStamp - before.timeStamp < DOUBLE_TAP_MS;
  return now.pointerType === "touch" && isQuick && distance < DOUBLE_TAP_PIXELS;
}

export function dropSecondClicks(): void {
  let first: Element | null = null;
  let latest: PointerEvent | undefined;
  /** The press before the latest, unless something was typed between them. */
  let before: PointerEvent | undefined;
  const isSecond = ({ detail }: MouseEvent) =>
    before && latest && (detail > 1 || (detail === 1 && isDoubleTap(before, latest)));
  const judge = (event: MouseEvent) => {
    if (!(event.target instanceof Element)) return;
    const pressing = event.type === "mousedown";
    const repeating = event.target.closest(REPEATING);
    if (!isSecond(event)) {
      if (pressing) first = repeating;
    } else if ((repeating === null || repeating !== first) && (!pressing || event.target.closest(PRESSED))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  const notePress = (event: PointerEvent) => {
    before = latest;
    latest = event;
  };
  const noteTyping = () => {
    latest = undefined;
  };
  addEventListener("pointerdown", notePress, true);
  addEventListener("beforeinput", noteTyping, true);
  addEventListener("mousedown", judge, true);
  addEventListener("click", judge, true);
}
