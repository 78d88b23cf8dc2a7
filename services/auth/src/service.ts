// What a route's handler is given.

import type { Auth } from "./auth.ts";
import type { Settings } from "./settings.ts";

export interface Service {
  settings: Settings;
  db: D1Database;
  auth: Auth;
}

export type Handler = (request: Request, service: Service) => Response | Promise<Response>;

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A time as the tables hold it, some seconds from now. */
export function fromNow(seconds: number): string {
  return new Date(Date.now() + seconds * 1000).toISOString();
}
