// The signed-in person's page: the account, its devices and sessions, the download, billing, and leaving.

import type { ReactNode } from "react";
import { Badge, Group, Row } from "../../../../web/src/settings/layout.tsx";
import { formatWhen } from "../../../../web/src/text/format.ts";
import { Button } from "../../../../web/src/ui/Button.tsx";
import { Failure } from "../../../../web/src/ui/states.tsx";
import type { Account, Ended } from "../../../auth/src/shapes.ts";
import { query } from "../address.ts";
import { call, leave, signOut, useAccount, useDeployment } from "../api.ts";
import { describeClient } from "../clients.ts";
import { providerFailure } from "../words.ts";
import { Action } from "./Action.tsx";
import { Devices } from "./Devices.tsx";
import { Logins, Passkeys } from "./Logins.tsx";

export function Dashboard(): ReactNode {
  const [account, deployment] = [useAccount(), useDeployment()];
  if (!account.data || !deployment.data) {
    const error = account.error ?? deployment.error;
    return (
      error && <Failure title="Your account could not be loaded" error={error} onRetry={() => location.reload()} />
    );
  }
  const { name, email } = account.data;
  const { relay, providers, download } = deployment.data;
  const refusal = query.get("error");
  return (
    <div className="dashboard">
      <title>Your account · Horon</title>
      <h2>Your account</h2>
      {refusal && <Failure title="The provider was not linked" error={providerFailure(refusal)} />}
      <Group>
        <Action title={name || email} about={name && email} label="Sign out" run={() => signOut("/sign-in")} />
      </Group>
      {relay && <Devices relay={relay} />}
      <Group title="Get Horon">
        <Row
          title="On a computer"
          about={
            <>
              {!download && "This deployment offers no download. "}Once Horon is installed, run{" "}
              <code>horon login {location.origin}</code>
            </>
          }
        >
          {download && <Button onClick={() => location.assign("/download")}>Download</Button>}
        </Row>
        {relay && (
          <Row title="On a phone" about="It runs in the browser, and reaches the computers that you pair it with.">
            <Button onClick={() => location.assign("/app/")}>Open</Button>
          </Row>
        )}
      </Group>
      <Logins account={account.data} providers={providers} />
      <Passkeys account={account.data} />
      <Sessions account={account.data} />
      <Group title="Billing">
        <Row title="There is no subscription" about="There is no way to pay here, and nothing is charged." />
      </Group>
      <Group title="Leaving">
        <Action
          title="Delete this account"
          about="Your conversations and projects are on your computers, and stay there."
          label="Delete…"
          confirm={{
            question: `Delete ${email}, with its passkeys, sign-ins and devices? This cannot be undone.`,
            label: "Delete the account",
          }}
          run={() => end("DELETE /api/account", "deleted")}
        />
      </Group>
    </div>
  );
}

function Sessions({ account }: { account: Account }): ReactNode {
  return (
    <Group
      title="Where you are signed in"
      about="A device that is signed out alone can stay on the relay for 15 minutes more."
    >
      {account.sessions.map(({ id, userAgent, createdAt }) => {
        const client = describeClient(userAgent ?? "");
        const about = `Since ${formatWhen(Date.parse(createdAt))}`;
        if (id !== account.session) {
          const run = () => call(`DELETE /api/session?id=${id}`);
          return <Action key={id} title={client} about={about} label="Sign out" subject={client} run={run} />;
        }
        const title = (
          <>
            {client} <Badge>This browser</Badge>
          </>
        );
        return <Row key={id} title={title} about={about} />;
      })}
      <Action
        title="Everywhere"
        about="Ends all of these, and cuts off your devices at once."
        label="Sign out…"
        confirm={{
          question: "Your computers cannot be reached until you sign in again on each of them.",
          label: "Sign out everywhere",
        }}
        run={() => end("DELETE /api/sessions", "signed-out")}
      />
    </Group>
  );
}

async function end(route: string, done: string): Promise<never> {
  const { pending } = await call<Ended>(route);
  return leave(`/sign-in?done=${done}${pending ? "&pending" : ""}`);
}
