// The worker's entry. It checks the settings and the limits, finds the route, and gives every answer its safety headers.

import { endAllButPassword } from "./account.ts";
import { createAuth } from "./auth.ts";
import { countRequest, withBoundedBody } from "./limits.ts";
import { logFailure } from "./log.ts";
import { servePage } from "./pages.ts";
import { Refusal } from "./refusal.ts";
import { ROUTES } from "./routes.ts";
import type { Service } from "./service.ts";
import { type Env, notSetUp, readSettings, type Settings } from "./settings.ts";
import { upkeep } from "./upkeep.ts";

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "strict-transport-security": "max-age=31536000",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

export default {
  async fetch(request, env, context) {
    const answer = await route(request, env, context).catch((error) => explain(error).toResponse());
    const response = new Response(answer.body, answer);
    for (const [name, value] of Object.entries(HEADERS)) {
      if (!response.headers.has(name)) response.headers.set(name, value);
    }
    return response;
  },

  scheduled: (_, env, context) => upkeep(createService(readSettings(env), env.DB, context)),
} satisfies ExportedHandler<Env>;

async function route(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
  const settings = readSettings(env);
  const { pathname } = new URL(request.url);
  const found = ROUTES[`${request.method} ${pathname}`];
  if (!found) {
    const page = ["GET", "HEAD"].includes(request.method) && !/^\/(api|oauth)\//.test(pathname);
    if (page) return servePage(request, env.ASSETS, settings);
    throw new Refusal(404, "not_found", `Nothing answers ${request.method} at this address.`);
  }
  const bounded = await withBoundedBody(request);
  if (found.limit) await countRequest(request, found.limit, env.DB, settings.secret);
  return found.handle(bounded, createService(settings, env.DB, context, found.discover));
}

function createService(settings: Settings, db: D1Database, context: ExecutionContext, discover = false): Service {
  const inBackground = (work: Promise<unknown>) => context.waitUntil(work);
  const afterReset = (user: string) => endAllButPassword(user, service);
  const handle = (request: Request) => service.auth.handler(request);
  const auth = createAuth({ settings, db, discover, inBackground, afterReset, handle });
  const service: Service = { settings, db, auth };
  return service;
}

function explain(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  logFailure("A request failed.", error);
  if (/no such (table|column)/.test(String(error))) return notSetUp("the database's migrations have not been applied");
  return new Refusal(500, "server_error", "The account service failed. Try again; its log has the cause.");
}
