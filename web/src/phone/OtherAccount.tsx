// The screen for when another account is signed in than the one that this device was paired in.

import { type ReactNode, useState } from "react";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { SWITCH_ACCOUNT } from "./account.ts";
import { forget } from "./computers.ts";
import { usePaired } from "./paired.ts";
import { LinkButton, Screen } from "./Screen.tsx";

export default function OtherAccount(): ReactNode {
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
