import { expect, test } from "vitest";
import { describeKeys } from "../ui/keys.ts";
import { completionAt, insertWords, intentOf, mention, type Press, remainder, type Situation } from "./editing.ts";

const MOD = describeKeys("mod") === "Ctrl" ? { ctrlKey: true } : { metaKey: true };
const PLAIN = { code: "", ctrlKey: false, metaKey: false, shiftKey: false, altKey: false };

function intent(key: string, press: Partial<Press> = {}, situation: Partial<Situation> = {}) {
  return intentOf(
    { ...PLAIN, key, isComposing: false, keyCode: 0, repeat: false, ...press },
    { empty: false, suggesting: false, asking: false, ...situation },
  );
}

/** The bar stands for the caret. */
const completion = (text: string) => completionAt(text.replace("|", ""), text.indexOf("|"));

test("Enter sends, with Shift it breaks the line, and with Control or Command it steers", () => {
  expect([intent("Enter"), intent("Enter", { shiftKey: true }), intent("Enter", MOD)]).toEqual(["send", null, "steer"]);
});

test("on a touch screen Enter breaks the line, and never allows a request", () => {
  expect(intent("Enter", {}, { touch: true })).toBeNull();
  expect(intent("Enter", {}, { touch: true, asking: true, empty: true })).toBeNull();
});

test("an input method keeps its Enter, also the one that WebKit sends after the composition", () => {
  expect(intent("Enter", { isComposing: true })).toBeNull();
  expect(intent("Enter", { keyCode: 229 }, { suggesting: true })).toBeNull();
});

test("only a fresh Enter in the empty composer allows a request", () => {
  expect(intent("Enter", {}, { asking: true, empty: true })).toBe("allow");
  expect(intent("Enter", { repeat: true }, { asking: true, empty: true })).toBe("nothing");
  expect(intent("Enter", {}, { asking: true })).toBe("send");
  expect(intent("Enter", {}, { empty: true })).toBe("nothing");
});

test("suggestions take the keys that would otherwise send, recall or stop", () => {
  const keys = ["Enter", "Tab", "ArrowUp", "Escape"];
  expect(keys.map((key) => intent(key, {}, { suggesting: true }))).toEqual([
    "accept",
    "complete",
    "previous",
    "dismiss",
  ]);
  expect(keys.map((key) => intent(key))).toEqual(["send", null, null, null]);
});

test("a command may have a slash in its name, and a mail address is no mention", () => {
  expect(completion("/mod|")).toMatchObject({ kind: "command", query: "mod" });
  expect(completion("/apps/web:de|")).toMatchObject({ kind: "command", query: "apps/web:de" });
  for (const text of ["see /mod|", "me@example|", "@done |"]) expect(completion(text)).toBeNull();
});

test("a chosen file replaces the whole word under the caret", () => {
  const found = completion("Look at @sp|lit now");
  expect(found).toEqual({ kind: "file", query: "sp", start: 8, end: 14 });
  const written = found && insertWords("Look at @split now", found, mention("src/my split.js"));
  expect(written).toEqual({ text: 'Look at @"src/my split.js" now', caret: 27 });
});

test("what is typed or attached while a message is on its way stays", () => {
  const sent = { text: "First", images: ["a"] };
  expect(remainder({ text: "Firstand more", images: ["a", "b"] }, sent)).toEqual({ text: "and more", images: ["b"] });
  expect(remainder({ text: "Rewritten", images: [] }, sent).text).toBe("Rewritten");
});
