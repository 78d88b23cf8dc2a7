// The three mails that the service sends, and the HTTP API that takes them.

import type { Settings } from "./settings.ts";

export interface Mail {
  subject: string;
  paragraphs: string[];
}

const TIMEOUT_MS = 15_000;

export function confirmationMail(link: string): Mail {
  return {
    subject: "Confirm your address for Horon",
    paragraphs: [
      "To finish making your Horon account, open this link within an hour and sign in:",
      link,
      "If you did not sign up, ignore this mail. The account will be removed within a day.",
    ],
  };
}

export function resetMail(link: string): Mail {
  return {
    subject: "Choose a new password for Horon",
    paragraphs: [
      "To choose a new password for your Horon account, open this link within an hour. It works once:",
      link,
      "Saving it signs you out everywhere, removes your passkeys and unlinks your providers, in case someone else added one. You can add yours again afterwards.",
      "If you did not ask for this, ignore this mail. Your password stays as it is.",
    ],
  };
}

export function existingAccountMail(site: string): Mail {
  return {
    subject: "You already have a Horon account",
    paragraphs: [
      "Someone tried to sign up with this address, which already has an account. If that was you, sign in or reset your password here:",
      `${site}/sign-in`,
      "If it was not you, ignore this mail. Nothing has changed.",
    ],
  };
}

export async function sendMail({ mail }: Settings, to: string, { subject, paragraphs }: Mail): Promise<void> {
  const response = await fetch(mail.url, {
    method: "POST",
    headers: { authorization: `Bearer ${mail.token}`, "content-type": "application/json", "user-agent": "horon-auth" },
    body: JSON.stringify({ from: mail.from, to, subject, text: `${paragraphs.join("\n\n")}\n` }),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok)
    throw new Error(`The mail API answered ${response.status}. Check MAIL_URL, MAIL_TOKEN and MAIL_FROM.`);
}
