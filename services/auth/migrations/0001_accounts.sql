-- The nine tables. The first seven have the columns that Better Auth and its plugins expect, and their dates are ISO 8601 texts.

create table "user" (
  "id" text not null primary key,
  "name" text not null,
  "email" text not null unique,
  "emailVerified" integer not null,
  "image" text,
  -- This column is our own: the time of the last reset or sign-out everywhere.
  "signedOutAt" date,
  "createdAt" date not null,
  "updatedAt" date not null
);
create index "user_unverified_idx" on "user" ("createdAt") where "emailVerified" = 0;

create table "session" (
  "id" text not null primary key,
  "expiresAt" date not null,
  "token" text not null unique,
  "createdAt" date not null,
  "updatedAt" date not null,
  "ipAddress" text,
  "userAgent" text,
  "userId" text not null references "user" ("id") on delete cascade
);
create index "session_userId_idx" on "session" ("userId");
create index "session_expiresAt_idx" on "session" ("expiresAt");

-- A way to sign in: a password, or an account with an OAuth provider.
create table "account" (
  "id" text not null primary key,
  "accountId" text not null,
  "providerId" text not null,
  "userId" text not null references "user" ("id") on delete cascade,
  "accessToken" text,
  "refreshToken" text,
  "idToken" text,
  "accessTokenExpiresAt" date,
  "refreshTokenExpiresAt" date,
  "scope" text,
  "password" text,
  "createdAt" date not null,
  "updatedAt" date not null
);
create unique index "account_userId_uidx" on "account" ("userId", "providerId");
create unique index "account_provider_uidx" on "account" ("providerId", "accountId");

-- What is used once: reset links, passkeys' challenges, OAuth states, and notices that the relay has yet to take.
create table "verification" (
  "id" text not null primary key,
  "identifier" text not null,
  "value" text not null,
  "expiresAt" date not null,
  "createdAt" date not null,
  "updatedAt" date not null
);
create index "verification_identifier_idx" on "verification" ("identifier");

create table "passkey" (
  "id" text not null primary key,
  "name" text,
  "publicKey" text not null,
  "userId" text not null references "user" ("id") on delete cascade,
  "credentialID" text not null,
  "counter" integer not null,
  "deviceType" text not null,
  "backedUp" integer not null,
  "transports" text,
  "createdAt" date,
  "aaguid" text
);
create index "passkey_userId_idx" on "passkey" ("userId");
create unique index "passkey_credentialID_uidx" on "passkey" ("credentialID");

-- The keys that sign relay tokens. The private halves are encrypted with AUTH_SECRET.
create table "jwks" (
  "id" text not null primary key,
  "publicKey" text not null,
  "privateKey" text not null,
  "createdAt" date not null,
  "expiresAt" date,
  "alg" text,
  "crv" text
);

create table "deviceCode" (
  "id" text not null primary key,
  "deviceCode" text not null unique,
  "userCode" text not null unique,
  "userId" text references "user" ("id") on delete cascade,
  "expiresAt" date not null,
  "status" text not null,
  "lastPolledAt" date,
  "pollingInterval" integer,
  "clientId" text,
  "scope" text
);

-- The key is a keyed hash of a network's or an e-mail address and the limit's name. "endsAt" is in milliseconds since the Unix epoch.
create table "rateLimit" (
  "key" text not null primary key,
  "count" integer not null,
  "endsAt" integer not null
);

create table "download" (
  "day" text not null primary key,
  "count" integer not null
);
