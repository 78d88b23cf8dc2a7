// The service worker. It shows what computers push, and keeps the page's own files so that it opens offline.
// It never sees a conversation, a token or an answer of the account service.

declare const self: ServiceWorkerGlobalScope;
/** The build fills this in: the files that the page needs to open, and a name for this version of them. */
declare const SHELL: { version: string; files: string[] };

const CACHE = `shell-${SHELL.version}`;
const PAGE = self.registration.scope;
/** On a network that is there and carries nothing, the kept page is shown after this long. */
const PATIENCE_MS = 3_000;

self.addEventListener("install", (event) => {
  const page = new Request(PAGE, { cache: "no-cache" });
  const keep = caches.open(CACHE).then((cache) => cache.addAll([page, ...SHELL.files]));
  event.waitUntil(keep.then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  const tidy = async () => {
    for (const name of await caches.keys()) if (name.startsWith("shell-") && name !== CACHE) await caches.delete(name);
    await self.clients.claim();
  };
  event.waitUntil(tidy());
});

self.addEventListener("fetch", (event) => {
  const { url, method, mode } = event.request;
  if (method !== "GET" || !url.startsWith(PAGE)) return;
  if (mode === "navigate") event.respondWith(page(event.request));
  else if (url.startsWith(`${PAGE}assets/`)) event.respondWith(asset(event));
});

async function page(request: Request): Promise<Response> {
  const kept = await caches.match(PAGE, { cacheName: CACHE, ignoreVary: true });
  const fresh = fetch(request);
  if (!kept) return fresh;
  const late = new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, kept));
  return Promise.race([fresh.then((response) => (response.status < 500 ? response : kept)), late]).catch(() => kept);
}

/** An asset's name changes with its content, so a kept one is never stale. */
async function asset(event: FetchEvent): Promise<Response> {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(event.request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(event.request);
  if (response.ok) event.waitUntil(cache.put(event.request, response.clone()));
  return response;
}

self.addEventListener("push", (event) => {
  const { computer, session, title, body } = readPush(event);
  // The latest news of a session takes the place of the one before.
  const options = { body, tag: `${computer}/${session}`, renotify: true, data: { computer, session } };
  event.waitUntil(self.registration.showNotification(title || "Horon", { ...options, icon: `${PAGE}icon-256.png` }));
});

/** A browser ends a subscription whose pushes show nothing, so even one that cannot be read is shown. */
function readPush({ data }: PushEvent): Partial<Record<"computer" | "session" | "title" | "body", string>> {
  try {
    return { ...data?.json() };
  } catch {
    return {};
  }
}

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});

async function open({ computer, session }: { computer?: string; session?: string }): Promise<void> {
  const target = computer && session ? { computer, session } : undefined;
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const latest = windows.find(({ url }) => url.startsWith(PAGE));
  if (target) latest?.postMessage(target);
  await (latest?.focus() ?? self.clients.openWindow(target ? `${PAGE}#${new URLSearchParams(target)}` : PAGE));
}

export {};
