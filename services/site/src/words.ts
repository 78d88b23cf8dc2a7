// The sentences for the codes that Better Auth and the providers refuse with.

export const SHORTEST_PASSWORD = 10;
export const PASSWORD_HINT = `At least ${SHORTEST_PASSWORD} characters.`;

const NOT_AN_ADDRESS = "That is not an e-mail address. Check it for a slip.";

export const WORDS: Record<string, string> = {
  INVALID_EMAIL: NOT_AN_ADDRESS,
  VALIDATION_ERROR: NOT_AN_ADDRESS,
  INVALID_EMAIL_OR_PASSWORD:
    "The address or the password is wrong, or the address is not confirmed yet. If you have just signed up, open the link in your newest mail from Horon. Otherwise try again, or reset the password.",
  PASSWORD_TOO_SHORT: `The password needs at least ${SHORTEST_PASSWORD} characters.`,
  PASSWORD_TOO_LONG: "The password can have at most 128 characters.",
  INVALID_TOKEN: "This link has expired or was already used. Ask for a new one.",
  SESSION_NOT_FRESH: "This needs a sign-in from within the last hour.",
  UNAUTHORIZED: "Your session has ended. Sign in again.",
  PASSKEY_NOT_FOUND: "This passkey belongs to no account here. Sign in another way, and add it again.",
  CHALLENGE_NOT_FOUND: "That took too long. Try again.",
  PROVIDER_NOT_FOUND: "The provider cannot be reached. Try again later, or sign in another way.",
  FAILED_TO_UNLINK_LAST_ACCOUNT: "Set a password or link another provider first, so that you can still sign in.",
};

const UNVERIFIED = "The provider has not verified your e-mail address. Verify it there, or use a password here.";

const PROVIDER_FAILURES = new Map(
  Object.entries({
    access_denied: "You cancelled at the provider. Nothing has changed.",
    account_not_linked:
      "An account with that address exists, and is not linked to this provider. Sign in another way or reset the password, then link the provider.",
    account_already_linked_to_different_user: "That account at the provider is linked to another Horon account.",
    unverified_address: UNVERIFIED,
    email_not_found: UNVERIFIED,
  }),
);

/** The code comes from the page's address, which anyone can write, so it is never shown. */
export function providerFailure(code: string): string {
  return PROVIDER_FAILURES.get(code) ?? "The visit to the provider failed, or took too long. Try again.";
}
