import { useState } from "react";

/** The items in the order in which they first came, so that a list which is refreshed moves no row under the pointer. */
export function useSteadyOrder<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const [places] = useState(() => new Map<string, number>());
  for (const key of items.map(keyOf)) if (!places.has(key)) places.set(key, places.size);
  const placeOf = (item: Item) => places.get(keyOf(item)) ?? 0;
  return items.toSorted((a, b) => placeOf(a) - placeOf(b));
}
