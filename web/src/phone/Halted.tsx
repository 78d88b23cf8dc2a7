// Says why this device is not connected and will not connect by itself, with the way on.

import { type ReactNode, useState } from "react";
import { type Reason, RemoteError } from "../relay/index.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { ACCOUNT_PAGE, SIGN_IN, SWITCH_ACCOUNT } from "./account.ts";
import { forget } from "./computers.ts";
import { usePaired } from "./paired.ts";
import { LinkButton, Screen } from "./Screen.tsx";

const reload = (label: string) => (
  <Button variant="primary" onClick={() => location.reload()}>
    {label}
  </Button>
);

export function Halted({ reason }: { reason: Reason }): ReactNode {
  switch (reason) {
    case "signed_out":
      return (
        <Screen title="You are signed out">
          <p>Sign in to reach your computers. Pairings and drafts are kept.</p>
          <LinkButton variant="primary" href={SIGN_IN}>
            Sign in
          </LinkButton>
        </Screen>
      );
    case "other_account":
      return <OtherAccount />;
    case "replaced":
      return (
        <Screen title="Horon is open in another tab">
          <p>One tab at a time holds this device's connection.</p>
          {reload("Use it here")}
        </Screen>
      );
    case "removed":
      return (
        <Screen title="This device was removed">
          <p>It was taken off your account's list. It stays paired until you revoke it at each computer.</p>
          {reload("Connect again")}
        </Screen>
      );
    default:
      return (
        <Screen title="This device cannot connect">
          <p>{new RemoteError(reason).message}</p>
          {reload("Try again")}
          <LinkButton href={ACCOUNT_PAGE}>Your account</LinkButton>
        </Screen>
      );
  }
}

function OtherAccount(): ReactNode {
  const computers = usePaired((paired) => paired.computers);
  const [asking, setAsking] = useState(false);
  return (
    <Screen title="Another account is signed in">
      <p>This device was paired in a different account, and reaches its computers only through that one.</p>
      <LinkButton variant="primary" href={SWITCH_ACCOUNT}>
        Switch account
      </LinkButton>
      <Button onClick={() => setAsking(true)}>Start afresh with this account</Button>
      {asking && (
        <Confirm
          danger
          title={`Forget ${count(computers.length, "computer")}?`}
          action="Forget"
          onConfirm={() => forget(computers.map(({ id }) => id))}
          onClose={() => setAsking(false)}
        >
          <p>This device's pairings, drafts and waiting messages are deleted. The sessions stay on the computers.</p>
        </Confirm>
      )}
    </Screen>
  );
}
