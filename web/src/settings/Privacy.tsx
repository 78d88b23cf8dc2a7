// All that can leave the machine apart from a session's own requests: usage counts, transcripts, copies of sessions,
// and what the account and paired devices get.

import { type ReactNode, useState } from "react";
import { Code } from "../code/Code.tsx";
import { useTelemetry } from "../setup/telemetry.ts";
import { editConfig } from "../state/config.ts";
import { useCall, useComputer, useComputerInWords, useConnection } from "../state/connection.ts";
import { count } from "../text/format.ts";
import { hostOf } from "../text/urls.ts";
import { Button } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { CloudSync } from "./CloudSync.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";

export function Privacy(): ReactNode {
  return (
    <Section
      title="Privacy"
      about={`What can leave ${useComputerInWords()} besides the requests in a session's Sent pane.`}
    >
      <Telemetry />
      <CloudSync />
      <RemoteAccess />
    </Section>
  );
}

function RemoteAccess(): ReactNode {
  // No paired device may ask, even one that administers.
  const { data, error, reload } = useCall("remote.get", useComputer().kind === "paired" ? null : {});
  if (error) return <Failure title="The account could not be read" error={error} onRetry={reload} />;
  if (!data) return null;
  const { account, published, devices, computers } = data;
  const notified = devices.filter(({ push }) => push).length;
  return (
    <Group
      title="Account and devices"
      about="Each is recorded in Sent, under Outside sessions. They are set up under Computers."
    >
      <Row title="Account" about="Signing in and renewing the token. Nothing of your work goes to it.">
        <Badge>{account ? hostOf(account.url) : "Off"}</Badge>
      </Row>
      <Row
        title="Relay"
        about="Learns the computer's name and platform, when it is online, and the time and size of each message. It cannot read them."
      >
        <Badge>{published || computers.length > 0 ? "On" : "Off"}</Badge>
      </Row>
      <Row
        title="Paired devices"
        about="Read the sessions and changes of the shared projects, encrypted from end to end."
      >
        <Badge>{published && devices.length > 0 ? count(devices.length, "device") : "Off"}</Badge>
      </Row>
      <Row
        title="Notifications"
        about="A question or an ended turn, encrypted for the device and sent through its browser's push service."
      >
        <Badge>{published && notified > 0 ? count(notified, "device") : "Off"}</Badge>
      </Row>
    </Group>
  );
}

function Telemetry(): ReactNode {
  const connection = useConnection();
  const { data, error, reload, control, destination } = useTelemetry();
  const [showing, setShowing] = useState(false);
  const [asking, setAsking] = useState(false);
  if (error) return <Failure title="Telemetry could not be read" error={error} onRetry={reload} />;
  const share = (value: boolean) => editConfig(connection, { key: ["telemetry", "share_transcripts"], value });
  const sharing = data?.share_transcripts ?? false;
  const receiver = data?.endpoint ? hostOf(data.endpoint) : "the telemetry endpoint";
  const pending = showing && (
    <div className="card">
      <div className="card-bar">
        {data?.pending ? "The next batch, as it would be sent" : "Nothing is waiting to be sent"}
      </div>
      {Boolean(data?.pending) && <Code wrap language="json" code={JSON.stringify(data?.pending, null, 2)} />}
    </div>
  );
  return (
    <Group title="Telemetry">
      <Row
        title="Share usage counts"
        about={`The version, platform, provider and model, and how many turns and tool calls; never text. ${destination ?? ""}`}
        below={pending}
      >
        <Button
          small
          aria-expanded={showing}
          onClick={() => {
            setShowing(!showing);
            reload();
          }}
        >
          {showing ? "Hide the data" : "Show the data"}
        </Button>
        <Switch label="Share usage counts" {...control} />
      </Row>
      <Row
        title="Share transcripts"
        about={
          data && !control.checked
            ? "No conversation is sent while usage counts are off."
            : `Sends whole conversations, code included, to ${receiver}.`
        }
      >
        <Switch
          label="Share transcripts"
          checked={sharing}
          disabled={!sharing && !control.checked}
          onChange={(on) => (on ? setAsking(true) : share(false).catch(reportFailure))}
        />
      </Row>
      {asking && (
        <Confirm
          title="Share your conversations?"
          action="Share transcripts"
          onConfirm={() => share(true)}
          onClose={() => setAsking(false)}
        >
          <p>
            Your messages, the replies, and the files and output in them go to {receiver}. Secrets that Horon recognises
            are masked. What has been sent cannot be taken back.
          </p>
        </Confirm>
      )}
    </Group>
  );
}
