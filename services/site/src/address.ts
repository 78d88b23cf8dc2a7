// What the page's own address says, and the addresses that it leads on to.

export const query = new URLSearchParams(location.search);

/** The token of a mail's link. */
export const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;

/** Where to go after signing in. It is always on this origin, and whole, as a path alone could begin with two slashes. */
export const next = ownAddress(query.get("next") ?? "/");

/** Another of the sign-in pages, which keeps where to go afterwards. */
export function onward(page: string, more: Record<string, string> = {}): string {
  const kept = query.has("next") ? { next: next.slice(location.origin.length) } : undefined;
  const search = String(new URLSearchParams({ ...kept, ...more }));
  return search ? `${page}?${search}` : page;
}

/** The sign-in page, which then returns here. */
export function signInAndReturn(): string {
  const here = location.pathname + location.search;
  return here === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: here })}`;
}

function ownAddress(wanted: string): string {
  const home = `${location.origin}/`;
  try {
    const { href } = new URL(wanted, home);
    return href.startsWith(home) ? href : home;
  } catch {
    return home;
  }
}
