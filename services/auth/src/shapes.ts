// The answers that the site reads. Dates are ISO 8601 texts.

export interface Deployment {
  providers: { id: string; name: string }[];
  relay?: string;
  download: boolean;
}

export interface Account {
  name: string;
  email: string;
  /** The id of the session that asked. */
  session: string;
  /** A password has the provider `credential`. */
  logins: { id: string; providerId: string }[];
  passkeys: { id: string; name: string | null; createdAt: string }[];
  sessions: { id: string; userAgent: string | null; createdAt: string }[];
}

export interface Ended {
  /** The relay could not be told yet. The worker keeps trying. */
  pending: boolean;
}
