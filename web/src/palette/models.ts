// What the model picker offers for a query, best first. Enter takes the first, so a name goes to a provider that has it.

export interface Listing {
  profile: string;
  /** The models that it is known to have. */
  ids: string[];
  /** Whether its endpoint has yet to answer. */
  pending: boolean;
}

export interface Offer {
  listed: Listing[];
  /** The query as a model's name, for the providers that do not list it. */
  typed?: { id: string; profiles: string[] };
}

/** `listings` has the session's provider first. `profile:name` asks only that provider. */
export function offerFor(
  listings: Listing[],
  query: string,
  matching: (ids: string[], name: string) => string[],
): Offer {
  const isId = listings.some(({ ids }) => ids.includes(query));
  const named = isId ? undefined : listings.find(({ profile }) => query.startsWith(`${profile}:`));
  const name = named ? query.slice(named.profile.length + 1) : query;
  const asked = named ? [named] : listings;
  const isExact = (id = "") => Number(id.toLowerCase() === name.toLowerCase());
  const listed = asked
    .map((listing) => ({ ...listing, ids: matching(listing.ids, name).toSorted((a, b) => isExact(b) - isExact(a)) }))
    .toSorted((a, b) => isExact(b.ids[0]) - isExact(a.ids[0]));
  // Until every list has come, the name may yet turn out to be another provider's.
  const isOpen = !named && asked.length > 1 && asked.some(({ pending }) => pending);
  if (!name || /\s/.test(name) || isOpen) return { listed };
  const profiles = asked.filter(({ ids }) => !ids.includes(name)).map(({ profile }) => profile);
  return { listed, typed: { id: name, profiles } };
}
