// Adds a computer to the window: a host of the person's own `ssh`, or one that has made a pairing link.

import { Link, Server } from "lucide-react";
import { type ReactNode, useEffect, useId, useState } from "react";
import { type Ssh, useNative } from "../native/context.ts";
import { idOfHost, LOCAL, useComputers } from "../state/computers.ts";
import { useCall, useConnection } from "../state/connection.ts";
import { openSettings } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { addHost } from "./known.ts";
import "./computers.css";

const WAYS = [
  { value: "ssh", label: "By SSH", icon: Server },
  { value: "link", label: "With a pairing link", icon: Link },
] as const;

const HOSTS_SHOWN = 12;

/** It must be drawn on the computer that the window runs on, whose daemon does the pairing. */
export default function AddComputer({ onClose }: { onClose: () => void }): ReactNode {
  const { ssh } = useNative();
  const { call } = useConnection();
  const form = useId();
  const [way, setWay] = useState<"ssh" | "link">(ssh ? "ssh" : "link");
  const [typed, setTyped] = useState({ ssh: "", link: "" });
  const signedOut = useCall("remote.get", {}).data?.account === null;
  const task = useTask();
  const value = typed[way].trim();
  const ready = value !== "" && !(way === "link" && signedOut);
  const type = (text: string) => {
    setTyped({ ...typed, [way]: text });
    task.clear();
  };
  const add = () =>
    task.run(async (wanted) => {
      if (way === "ssh" && ssh) await addHost(ssh, value, wanted);
      else {
        const { id } = await call("remote.join", { link: value });
        // The dialog was cancelled while the other computer answered.
        if (!wanted()) await call("remote.leave", { computer: id }).catch(reportFailure);
      }
      if (wanted()) onClose();
    });
  const signIn = () => {
    onClose();
    openSettings("computers", LOCAL);
  };
  const footer = (
    <Button variant="primary" type="submit" form={form} disabled={!ready}>
      {way === "ssh" ? "Connect" : "Pair"}
    </Button>
  );
  const field = {
    value: typed[way],
    readOnly: task.busy,
    autoFocus: !document.activeElement?.matches("[role=radio]"),
  };
  return (
    <Dialog title="Add a computer" size="medium" cancel="Cancel" footer={footer} onClose={onClose}>
      <Form id={form} className="add-computer" onSubmit={() => ready && add()}>
        {ssh && (
          <Segments
            label="How to reach it"
            options={WAYS}
            value={way}
            onChange={(way) => {
              if (task.busy) return;
              setWay(way);
              task.clear();
            }}
          />
        )}
        {way === "ssh" ? (
          <Field
            key={way}
            label="Host"
            className="mono"
            placeholder="user@host, or a name from ~/.ssh/config"
            hint="Horon must be installed there, and ssh must get in without asking you anything. It needs no account, and each computer keeps its own keys."
            {...field}
            onChange={({ target }) => type(target.value)}
          />
        ) : (
          <Field
            key={way}
            label="Pairing link"
            className="mono"
            placeholder="https://…/app/#pair=…"
            hint="Make one on the other computer, under Settings → Computers. Both must be signed in to the same account."
            {...field}
            onChange={({ target }) => type(target.value)}
          />
        )}
        {way === "ssh" && ssh && !task.busy && <Hosts ssh={ssh} typed={value} onChoose={type} />}
        {way === "link" && signedOut && (
          <p className="add-computer-line">
            <span className="spacer">This computer is not signed in.</span>
            <Button small onClick={signIn}>
              Sign in…
            </Button>
          </p>
        )}
        {task.busy && (
          <p className="add-computer-line faint" role="status">
            <Spinner />
            {way === "ssh" ? `Connecting to ${value}…` : "Pairing…"}
          </p>
        )}
        {task.error !== undefined && <Failure title="The computer was not added" error={task.error} />}
      </Form>
    </Dialog>
  );
}

function Hosts({ ssh, typed, onChoose }: { ssh: Ssh; typed: string; onChoose: (host: string) => void }): ReactNode {
  const computers = useComputers();
  const [hosts, setHosts] = useState<string[]>([]);
  useEffect(() => void ssh.hosts().then(setHosts, reportFailure), [ssh]);
  const offered = hosts.filter((host) => host.includes(typed) && !computers.some(({ id }) => id === idOfHost(host)));
  if (offered.length === 0) return null;
  return (
    <ul className="ssh-hosts" aria-label="Hosts in your SSH config">
      {offered.slice(0, HOSTS_SHOWN).map((host) => (
        <li key={host}>
          <Button small icon={Server} onClick={() => onChoose(host)}>
            <span className="truncate">{host}</span>
          </Button>
        </li>
      ))}
      {offered.length > HOSTS_SHOWN && (
        <li className="faint">and {offered.length - HOSTS_SHOWN} more. Type to narrow the list.</li>
      )}
    </ul>
  );
}
