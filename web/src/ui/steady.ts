// Keeps lists that change by themselves from moving a control under the pointer.

import { type DOMAttributes, useRef, useState } from "react";

/** Every item that the list has had, in the order in which they came. One that has left it stays, as `gone`. */
export function useSeen<Item>(list: Item[] | undefined, keyOf: (item: Item) => string): (Item & { gone: boolean })[] {
  const seen = useRef(new Map<string, Item>()).current;
  for (const item of list ?? []) seen.set(keyOf(item), item);
  const present = list && new Set(list.map(keyOf));
  return [...seen].map(([key, item]) => ({ ...item, gone: present?.has(key) === false }));
}

/** The value as it was when `held` turned true, and otherwise the present one. */
export function useHeld<Value>(value: Value, held: boolean): Value {
  const last = useRef(value);
  if (!held) last.current = value;
  return last.current;
}

/** The same, for as long as a mouse is over the element that gets the handlers. */
export function useHeldUnderPointer<Value>(value: Value): [Value, DOMAttributes<Element>] {
  const [over, setOver] = useState(false);
  const handlers: DOMAttributes<Element> = {
    onPointerEnter: ({ pointerType }) => setOver(pointerType === "mouse"),
    onPointerLeave: () => setOver(false),
  };
  return [useHeld(value, over), handlers];
}

/** The items in the order in which they first came, so that a list which is refreshed moves no row under the pointer. */
export function useSteadyOrder<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const [places] = useState(() => new Map<string, number>());
  for (const key of items.map(keyOf)) if (!places.has(key)) places.set(key, places.size);
  const placeOf = (item: Item) => places.get(keyOf(item)) ?? 0;
  return items.toSorted((a, b) => placeOf(a) - placeOf(b));
}
