// The ways in which the person can sign in: a password, providers and passkeys.

import { type ReactNode, useState } from "react";
import { Group } from "../../../../web/src/settings/layout.tsx";
import { formatWhen } from "../../../../web/src/text/format.ts";
import type { Account, Deployment } from "../../../auth/src/shapes.ts";
import { call, visitProvider } from "../api.ts";
import { addPasskey } from "../passkeys.ts";
import { Action } from "./Action.tsx";

export function Logins({ account, providers }: { account: Account } & Pick<Deployment, "providers">): ReactNode {
  const [sent, setSent] = useState(false);
  const loginWith = (provider: string) => account.logins.find(({ providerId }) => providerId === provider);
  const password = loginWith("credential");
  const state = `${password ? "Changing it" : "You have none. Setting one"} takes a link by mail, and removes your passkeys and linked providers.`;
  return (
    <Group title="Signing in">
      <Action
        title="Password"
        about={<span role="status">{sent ? `A link is on its way to ${account.email}.` : state}</span>}
        label={password ? "Change" : "Set"}
        subject="the password"
        run={() => call("POST /api/auth/request-password-reset", { email: account.email }).then(() => setSent(true))}
      />
      {providers.map(({ id: provider, name }) => {
        const login = loginWith(provider);
        const run = login
          ? () => call("POST /api/auth/unlink-account", { accountId: login.id })
          : () => visitProvider("link-social", { provider, callbackURL: "/", errorCallbackURL: "/" });
        const [about, label] = login ? ["Linked", "Unlink"] : ["Not linked", "Link"];
        return <Action key={provider} title={name} about={about} label={label} subject={name} run={run} />;
      })}
    </Group>
  );
}

export function Passkeys({ account }: { account: Account }): ReactNode {
  return (
    <Group title="Passkeys">
      {account.passkeys.map(({ id, name, createdAt }) => (
        <Action
          key={id}
          title={name ?? "Passkey"}
          about={`Added ${formatWhen(Date.parse(createdAt))}`}
          label="Remove"
          subject={`the passkey ${name ?? ""}`}
          run={() => call("POST /api/auth/passkey/delete-passkey", { id })}
        />
      ))}
      <Action
        title="New passkey"
        about="Sign in with your fingerprint, your face or a security key."
        label="Add"
        subject="a passkey"
        run={addPasskey}
      />
    </Group>
  );
}
