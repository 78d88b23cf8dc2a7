// The devices that may reach a computer, and what each may do there.

import type { PairedDevice, Remote } from "@horon/sdk";
import { QrCode } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Badge, Group, Row } from "../settings/layout.tsx";
import { useComputerInWords, useConnection } from "../state/connection.ts";
import { formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Pairing } from "./Pairing.tsx";

export function Devices({ remote }: { remote: Remote }): ReactNode {
  const { devices, published } = remote;
  const [pairing, setPairing] = useState(false);
  const pair = (
    <Button small icon={QrCode} disabled={!published} onClick={() => setPairing(true)}>
      Pair a device
    </Button>
  );
  const none = published ? "Signing in gives a device no control. Only pairing does." : "Publish first, then pair.";
  return (
    <Group title="Paired devices" beside={pair}>
      {devices.map((device) => (
        <Device key={device.id} device={device} />
      ))}
      {devices.length === 0 && <Row title="None yet" about={none} />}
      {pairing && <Pairing remote={remote} onClose={() => setPairing(false)} />}
    </Group>
  );
}

function Device({ device }: { device: PairedDevice }): ReactNode {
  const { call } = useConnection();
  const computer = useComputerInWords();
  const switchId = useId();
  const [asking, setAsking] = useState<"revoke" | "allow">();
  const name = revealHidden(device.name);
  const allow = (administer: boolean) => call("remote.allow", { device: device.id, administer });
  const close = () => setAsking(undefined);
  const facts = [
    revealHidden(device.platform),
    `paired ${formatWhen(device.paired)}`,
    device.push && "gets notifications",
  ];
  const title = (
    <>
      {name} {device.connected && <Badge>Connected</Badge>}
    </>
  );
  return (
    <Row title={title} about={facts.filter(Boolean).join(" · ")}>
      <label className="faint" htmlFor={switchId}>
        May administer
      </label>
      <Switch
        id={switchId}
        label={`${name} may administer`}
        checked={device.administer}
        onChange={(on) => (on ? setAsking("allow") : allow(false).catch(reportFailure))}
      />
      <Button small aria-label={`Revoke ${name}`} onClick={() => setAsking("revoke")}>
        Revoke…
      </Button>
      {asking === "allow" && (
        <Confirm
          title="Allow it to administer?"
          action="Allow"
          failureTitle="It was not allowed"
          danger
          onConfirm={() => allow(true)}
          onClose={close}
        >
          <p>
            Whoever holds <strong>{name}</strong> can then do all that you can on {computer}: open any folder, change
            the config, keys and rules, and run commands with full access, outside the sandbox.
          </p>
        </Confirm>
      )}
      {asking === "revoke" && (
        <Confirm
          title="Revoke this device?"
          action="Revoke"
          failureTitle="It was not revoked"
          danger
          onConfirm={() => call("remote.revoke", { device: device.id })}
          onClose={close}
        >
          <p>
            <strong>{name}</strong> loses its connection at once, and must pair again to reach {computer}. Turns that it
            has started go on.
          </p>
        </Confirm>
      )}
    </Row>
  );
}
