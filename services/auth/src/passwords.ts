// The answers to signing up and to signing in with a password, which must not tell whether an address has an account.

import type { Handler } from "./service.ts";

/** Of two sign-ups at once, one may find its row taken (422) or replaced. That happens only if the address was free. */
export const signUp: Handler = async (request, { auth }) => {
  const answer = await auth.handler(request).catch((error) => {
    if (!String(error).includes("FOREIGN KEY")) throw error;
  });
  return !answer || answer.ok || answer.status === 422 ? Response.json({}) : answer;
};

/** "Not confirmed" would tell someone who has just signed up with an address that it had no account before. */
export const signIn: Handler = async (request, { auth }) => {
  const answer = await auth.handler(request);
  if (answer.ok) return answer;
  const { code } = await answer.clone().json<{ code?: string }>();
  if (code !== "EMAIL_NOT_VERIFIED" && code !== "INVALID_EMAIL_OR_PASSWORD") return answer;
  const message = "The address or the password is wrong, or the address is not confirmed yet.";
  return Response.json({ code: "INVALID_EMAIL_OR_PASSWORD", message }, { status: 401 });
};
