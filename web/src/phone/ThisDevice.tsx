// The section of the settings for this device: its notifications, its computers and its account.

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { OnComputer } from "../computers/OnComputer.tsx";
import { Group, Row, Section } from "../settings/layout.tsx";
import { presenceOf, useComputers } from "../state/computers.ts";
import { useComputer, useConnectionState } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { ACCOUNT_PAGE } from "./account.ts";
import { outboxes, unpair } from "./computers.ts";
import { openPairing } from "./link.ts";
import { usePaired } from "./paired.ts";
import { pushObstacle, setNotifications, usePushProblems } from "./push.ts";
import { LinkButton } from "./Screen.tsx";

export default function ThisDevice(): ReactNode {
  const name = usePaired((paired) => paired.name);
  const computers = useComputers();
  const add = (
    <Button icon={Plus} onClick={openPairing}>
      Pair a computer
    </Button>
  );
  return (
    <Section ofWindow title="This device" about={`Your computers know it as “${name}”.`}>
      <Group>
        <Notifications />
        <Row title="Your account" about="Its devices, passkeys and signing out.">
          <LinkButton href={ACCOUNT_PAGE}>Open</LinkButton>
        </Row>
      </Group>
      <Group title="Computers" beside={add}>
        {computers.map((computer) => (
          <OnComputer key={computer.id} computer={computer}>
            <ComputerRow />
          </OnComputer>
        ))}
      </Group>
    </Section>
  );
}

function Notifications(): ReactNode {
  const wanted = usePaired(({ notifications }) => notifications === true);
  const { busy, error, run } = useTask();
  const obstacle = pushObstacle();
  return (
    <Row
      title="Notifications"
      about={obstacle ?? "For a question that stays unanswered, and for the end of a turn."}
      below={error !== undefined && <Failure error={error} />}
    >
      <Switch
        label="Notifications"
        checked={wanted && !obstacle}
        disabled={busy || obstacle !== undefined}
        onChange={(on) => run(() => setNotifications(on))}
      />
    </Row>
  );
}

function ComputerRow(): ReactNode {
  const computer = useComputer();
  const { id, name } = computer;
  const presence = presenceOf(computer, useConnectionState());
  const problem = usePushProblems((problems) => problems[id]);
  const [asking, setAsking] = useState(false);
  const unsent = outboxes.get(id)?.store.getState().length ?? 0;
  return (
    <Row title={name} about={presence} below={problem && <Failure title="It cannot notify you" error={problem} />}>
      <Button aria-label={`Unpair ${name}`} onClick={() => setAsking(true)}>
        Unpair
      </Button>
      {asking && (
        <Confirm
          danger
          title={`Unpair ${name}?`}
          action="Unpair"
          onConfirm={() => unpair(id)}
          onClose={() => setAsking(false)}
        >
          <p>This device forgets its list of sessions and your drafts for it. The sessions stay on the computer.</p>
          {unsent > 0 && (
            <p>It also drops {count(unsent, "waiting message")}. One that is at the relay may still run.</p>
          )}
          {presence !== "Connected" && presence !== "Unpaired" && (
            <p>The computer cannot be told now, so revoke this device there too.</p>
          )}
        </Confirm>
      )}
    </Row>
  );
}
