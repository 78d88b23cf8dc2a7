import type { ErrorCode } from "./generated.ts";

/** Why a call failed: a stable code to branch on, and a message that names the cause and the next step. */
export class HoronError extends Error {
  override readonly name = "HoronError";
  /**
   * One of the daemon's codes, or of the client's own: `unavailable` (no daemon could be reached or started),
   * `disconnected` (the connection broke, so the call may or may not have taken effect) and `closed`.
   */
  readonly code: ErrorCode | "unavailable" | "disconnected" | "closed";

  constructor(code: HoronError["code"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
