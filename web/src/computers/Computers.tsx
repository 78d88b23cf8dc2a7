// The settings' section on computers: those in this window, and how other devices reach the one that is chosen.

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Ssh, useNative } from "../native/context.ts";
import { Group, Row, Section } from "../settings/layout.tsx";
import { hostOfId, LOCAL, presenceOf, useComputers } from "../state/computers.ts";
import { type Connection, useCall, useComputer, useConnectionState } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { withCode } from "../ui/states.tsx";
import { Account } from "./Account.tsx";
import AddComputer from "./AddComputer.tsx";
import { Devices } from "./Devices.tsx";
import { leavePaired, removeHost } from "./known.ts";
import { OnComputer } from "./OnComputer.tsx";
import { Publishing, SharedProjects } from "./Publishing.tsx";
import "./computers.css";

export default function Computers(): ReactNode {
  return (
    <Section
      title="Computers"
      about="Work on your other computers from this window, and on this one from your phone."
      ofWindow
    >
      <InThisWindow />
      {useComputer().kind !== "paired" && <Reach />}
    </Section>
  );
}

function InThisWindow(): ReactNode {
  const { ssh } = useNative();
  const computers = useComputers();
  const [adding, setAdding] = useState(false);
  const local = computers.find(({ id }) => id === LOCAL);
  if (!local) return null;
  const others = computers.filter((computer) => computer !== local);
  const add = (
    <Button small icon={Plus} onClick={() => setAdding(true)}>
      Add a computer
    </Button>
  );
  return (
    <Group title="In this window" beside={add}>
      {others.map((computer) => (
        <OnComputer key={computer.id} computer={computer}>
          <Other local={local.connection} ssh={ssh} />
        </OnComputer>
      ))}
      {others.length === 0 && (
        <Row
          title="Only this computer"
          about="Another one's sessions appear in the sidebar beside these. By SSH, that needs no account."
        />
      )}
      {adding && (
        <OnComputer computer={local}>
          <AddComputer onClose={() => setAdding(false)} />
        </OnComputer>
      )}
    </Group>
  );
}

function Other({ local, ssh }: { local: Connection; ssh: Ssh | undefined }): ReactNode {
  const computer = useComputer();
  const { id, name, connection } = computer;
  const state = useConnectionState();
  const { administer } = useRights();
  const [removing, setRemoving] = useState(false);
  const presence = presenceOf(computer, state);
  const host = hostOfId(id);
  const limited = presence === "Connected" && !administer && "Shared projects only";
  const facts = [host ? "By SSH" : "Paired", presence, limited].filter(Boolean).join(" · ");
  const cause = presence !== "Asleep" && state.error && <p className="faint">{withCode(state.error.message)}</p>;
  const remove = () => (host && ssh ? removeHost(ssh, host) : leavePaired(local, computer));
  return (
    <Row title={name} about={facts} below={cause}>
      {presence !== "Connected" && (
        <Button small aria-label={`Try ${name} now`} onClick={connection.retry}>
          Try now
        </Button>
      )}
      <Button small aria-label={`Remove ${name}`} onClick={() => setRemoving(true)}>
        Remove…
      </Button>
      {removing && (
        <Confirm
          title="Remove this computer?"
          action="Remove"
          failureTitle="It was not removed"
          onConfirm={remove}
          onClose={() => setRemoving(false)}
        >
          <p>
            <strong>{name}</strong> leaves this window. Its sessions stay there, and those that are running go on.
            {!host && " To add it again you need a new pairing link."}
          </p>
        </Confirm>
      )}
    </Row>
  );
}

function Reach(): ReactNode {
  const { data: remote, error, reload } = useCall("remote.get", {});
  if (!remote) return <Awaited what="The account" error={error} reload={reload} />;
  return (
    <>
      <Account remote={remote} />
      {remote.account && (
        <>
          <Publishing remote={remote} />
          <SharedProjects remote={remote} />
          <Devices remote={remote} />
        </>
      )}
    </>
  );
}
