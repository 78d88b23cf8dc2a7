// Says why this device is not connected and will not connect by itself, with the way on.

import { lazy, type ReactNode } from "react";
import { type Reason, RemoteError } from "../relay/index.ts";
import { Button } from "../ui/Button.tsx";
import { Boundary } from "../ui/states.tsx";
import { ACCOUNT_PAGE, SIGN_IN } from "./account.ts";
import { LinkButton, Screen } from "./Screen.tsx";

/** It has a dialog, whose library the first screen does not need. */
const OtherAccount = lazy(() => import("./OtherAccount.tsx"));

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
      return (
        <Boundary>
          <OtherAccount />
        </Boundary>
      );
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
