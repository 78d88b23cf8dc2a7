// Serves the site's and the phone's static files. They pass through the worker because their policy names the relay.

import type { Settings } from "./settings.ts";

const SITE_PAGES = ["/", "/dashboard", "/sign-in", "/sign-up", "/reset", "/device"];

export async function servePage(request: Request, assets: Fetcher, settings: Settings): Promise<Response> {
  const { origin, pathname, search } = new URL(request.url);
  // Cookies and passkeys belong to one origin, so a page is of no use under another of the worker's names.
  if (origin !== settings.url) return Response.redirect(settings.url + pathname + search);
  const file = await assets.fetch(new Request(origin + (SITE_PAGES.includes(pathname) ? "/" : pathname), request));
  const response =
    file.status === 404
      ? new Response(`There is no such page. Start at ${settings.url}.\n`, { status: 404 })
      : new Response(file.body, file);
  response.headers.set("content-security-policy", policy(pathname.startsWith("/app/"), settings.relay));
  // The names of these files hold a hash of their content.
  if (file.ok && /^(\/app)?\/assets\//.test(pathname))
    response.headers.set("cache-control", "max-age=31536000, immutable");
  return response;
}

function policy(phone: boolean, relay?: string): string {
  const origins = relay ? [new URL(relay).origin] : [];
  const sockets = phone ? origins.map((origin) => origin.replace(/^http/, "ws")) : [];
  return [
    "default-src 'none'",
    "script-src 'self'",
    "font-src 'self'",
    ["connect-src 'self'", ...origins, ...sockets].join(" "),
    ...(phone
      ? ["style-src 'self' 'unsafe-inline'", "img-src 'self' data: blob:", "worker-src 'self'", "manifest-src 'self'"]
      : ["style-src 'self'", "img-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}
