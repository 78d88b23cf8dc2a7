// Pairing with a computer: getting a link, and then the deliberate tap that uses it.

import { ScanLine } from "lucide-react";
import { lazy, type ReactNode, useEffect, useState } from "react";
import { useStore } from "zustand";
import { useNative } from "../native/context.ts";
import { type Invitation, type Relay, readLink, reasonOf } from "../relay/index.ts";
import { useComputers } from "../state/computers.ts";
import { closeOverlay, showSidebar } from "../state/view.ts";
import { Button } from "../ui/Button.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { Boundary, Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { ACCOUNT_PAGE, SWITCH_ACCOUNT } from "./account.ts";
import { pairWith } from "./computers.ts";
import { joinRelay } from "./device.ts";
import { closePairing, dropLink, offerLink, usePairing } from "./link.ts";
import { IN_SAFARI, usePaired } from "./paired.ts";
import { LinkButton, Screen } from "./Screen.tsx";

const Scanner = lazy(() => import("./Scanner.tsx"));

const NAME_CHARACTERS = 60;

interface Offer {
  link: string;
  invitation: Invitation;
  relay: Relay;
}

async function readOffer(link: string): Promise<Offer> {
  const invitation = await readLink(link);
  const origin = /^\s*(https?:\/\/[^/#]+)/.exec(link)?.[1] ?? location.origin;
  if (origin !== location.origin) throw new Error(`This link is for ${origin}. Open it in the browser instead.`);
  return { link, invitation, relay: (await joinRelay()).relay };
}

export function Pairing(): ReactNode {
  const link = usePairing((pairing) => pairing.link);
  const [offer, setOffer] = useState<Offer>();
  useEffect(() => {
    if (link !== undefined) readOffer(link).then(setOffer, dropLink);
  }, [link]);
  if (link === undefined) return <AskForLink />;
  return offer?.link === link && <UseLink key={link} {...offer} />;
}

function AskForLink(): ReactNode {
  const error = usePairing((pairing) => pairing.error);
  const first = useComputers((computers) => computers.length === 0);
  const [text, setText] = useState("");
  const [scanning, setScanning] = useState(false);
  // It is checked here, so that what was pasted stays in the field if it is refused.
  const take = (link: string) => readOffer(link).then(() => offerLink(link), dropLink);
  const scanned = (link: string) => {
    setScanning(false);
    void take(link);
  };
  return (
    <Screen title={first ? "Pair your first computer" : "Pair a computer"}>
      <p>
        On the computer, run <code>horon remote pair</code>, or choose “Pair a device” in the window's settings. It
        shows a code that works once.
      </p>
      {error !== undefined && <Failure title="That link cannot be used" error={error} />}
      <Boundary>
        {scanning ? (
          <Scanner onScanned={scanned} onClose={() => setScanning(false)} />
        ) : (
          <Button variant="primary" icon={ScanLine} onClick={() => setScanning(true)}>
            Scan the code
          </Button>
        )}
      </Boundary>
      <Form className="paste" onSubmit={() => take(text)}>
        <Field
          label="Or paste its link"
          inputMode="url"
          autoCapitalize="off"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Button type="submit" disabled={!text.trim()}>
          Continue
        </Button>
      </Form>
      {first ? (
        <LinkButton variant="ghost" href={ACCOUNT_PAGE}>
          Your account
        </LinkButton>
      ) : (
        <Button variant="ghost" onClick={closePairing}>
          Cancel
        </Button>
      )}
    </Screen>
  );
}

function UseLink({ link, invitation, relay }: Offer): ReactNode {
  const { status, devices } = useStore(relay.store);
  const [name, setName] = useState(usePaired.getState().name);
  const { busy, error, run } = useTask();
  const { id } = invitation.computer;
  const obstacle = status === "connecting" ? undefined : relay.obstacle(id);
  const problem = obstacle ?? error;
  // The relay takes no control characters in a name.
  const cleanName = name.replace(/\p{Cc}/gu, " ").trim();
  const submit = () =>
    run(async () => {
      try {
        await pairWith(invitation, cleanName);
      } catch (error) {
        if (reasonOf(error) === "bad_code") return dropLink(error);
        throw error;
      }
      closeOverlay();
      showSidebar(true);
      closePairing();
    });
  return (
    <Screen title={`Pair with ${devices[id]?.name ?? "a computer"}?`}>
      <p>This device will read and steer the sessions that it shares. Go on only if you made this link yourself.</p>
      {IN_SAFARI && <InstallFirst link={link} />}
      <Form onSubmit={submit}>
        <Field
          label="This device's name"
          hint="The computer lists it under this name."
          maxLength={NAME_CHARACTERS}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        {problem !== undefined && (
          <Failure error={problem}>
            {obstacle?.reason === "unknown_device" && <LinkButton href={SWITCH_ACCOUNT}>Switch account</LinkButton>}
          </Failure>
        )}
        <Button type="submit" variant="primary" disabled={busy || !cleanName || obstacle !== undefined}>
          {busy && <Spinner />}
          Pair
        </Button>
      </Form>
      <Button variant="ghost" onClick={closePairing}>
        Cancel
      </Button>
    </Screen>
  );
}

function InstallFirst({ link }: { link: string }): ReactNode {
  const { copyText } = useNative();
  const [copied, setCopied] = useState(false);
  const { error, run } = useTask();
  return (
    <div className="notice">
      <p>
        For notifications, first choose “Add to Home Screen” in Safari's Share menu. That app does not see what Safari
        has stored, so scan or paste the link there.
      </p>
      <Button onClick={() => run(() => copyText(link).then(() => setCopied(true)))}>
        {copied ? "Copied" : "Copy the link"}
      </Button>
      {error !== undefined && <Failure error={error} />}
    </div>
  );
}
