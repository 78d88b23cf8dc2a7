// Shortcuts, written as "mod+shift+k". `mod` is Command on macOS and Control elsewhere.

type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "shiftKey" | "altKey">;

const mac = globalThis.navigator?.platform?.startsWith("Mac") ?? false;

const NAMES: Record<string, string> = {
  ...(mac ? { mod: "⌘", shift: "⇧", alt: "⌥" } : { mod: "Ctrl", shift: "Shift", alt: "Alt" }),
  enter: "↵",
  escape: "Esc",
  arrowup: "↑",
  arrowdown: "↓",
};

export function describeKeys(keys: string): string {
  const names = keys.split("+").map((key) => NAMES[key] ?? key.charAt(0).toUpperCase() + key.slice(1));
  return names.join(mac ? "" : " ");
}

export function matchesKeys(press: Press, keys: string): boolean {
  const parts = keys.split("+");
  // Where the layout gives no Latin letter or digit, the key's position counts.
  const position = /^(?:Key|Digit)(.)$/.exec(press.code)?.[1];
  const key = position && press.key.length === 1 && !/[a-z0-9,.]/i.test(press.key) ? position : press.key;
  return (
    key.toLowerCase() === parts.at(-1) &&
    (mac ? press.metaKey : press.ctrlKey) === parts.includes("mod") &&
    !(mac ? press.ctrlKey : press.metaKey) &&
    press.shiftKey === parts.includes("shift") &&
    press.altKey === parts.includes("alt")
  );
}

/** Whether an input method owns the key. WebKit sends its closing Enter after `compositionend`, with key code 229. */
export function isComposing(press: Pick<KeyboardEvent, "isComposing" | "keyCode">): boolean {
  return press.isComposing || press.keyCode === 229;
}
