// Shows a one-time pairing link as a QR code, until a device has used it or it has expired.

import type { Pairing as Offer, PairedDevice, Remote } from "@horon/sdk";
import { CircleCheck, TimerOff } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { useComputerInWords, useConnection } from "../state/connection.ts";
import { formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Awaited } from "../ui/Pane.tsx";
import { Empty } from "../ui/states.tsx";

/** The quiet zone that a scanner needs, in squares. */
const MARGIN = 4;
/** A timer stands still while the computer sleeps, so the clock is read instead. */
const CLOCK_MS = 1000;

/** A device that pairs a second time keeps its id. */
const pairingOf = ({ id, paired }: PairedDevice) => `${id}:${paired}`;

export function Pairing({ remote, onClose }: { remote: Remote; onClose: () => void }): ReactNode {
  const { call } = useConnection();
  const [{ offer, error }, setOutcome] = useState<{ offer?: Offer; error?: unknown }>({});
  const [before] = useState(() => remote.devices.map(pairingOf));
  const [expired, setExpired] = useState<Offer>();
  const renew = useCallback(() => {
    setOutcome({});
    call("remote.pair", {}).then(
      (offer) => setOutcome({ offer }),
      (error: unknown) => setOutcome({ error }),
    );
  }, [call]);
  useEffect(renew, [renew]);
  useEffect(() => {
    const timer = offer && setInterval(() => Date.now() >= offer.expires && setExpired(offer), CLOCK_MS);
    return () => clearInterval(timer);
  }, [offer]);
  const device = remote.devices.find((device) => !before.includes(pairingOf(device)));

  const content = () => {
    if (device) {
      return (
        <Empty icon={CircleCheck} title={`${revealHidden(device.name)} is paired`}>
          The code is used up. If that device is not yours, revoke it now.
          {remote.projects.length === 0 && " It sees no session until you share a project."}
        </Empty>
      );
    }
    if (!offer) return <Awaited what="The code" error={error} reload={renew} />;
    if (expired !== offer) return <Code offer={offer} />;
    return (
      <Empty icon={TimerOff} title="The code has expired" actions={<Button onClick={renew}>Make a new one</Button>} />
    );
  };
  return (
    <Dialog title="Pair a device" cancel={device ? "Done" : "Close"} onClose={onClose}>
      <div className="pairing" aria-live="polite">
        {content()}
      </div>
    </Dialog>
  );
}

function Code({ offer: { link, qr, expires } }: { offer: Offer }): ReactNode {
  const computer = useComputerInWords();
  const side = qr.length + 2 * MARGIN;
  const runs = qr.flatMap((row, y) =>
    [...row.matchAll(/1+/g)].map(
      ({ index, 0: run }) => `M${index + MARGIN} ${y + MARGIN}h${run.length}v1h-${run.length}z`,
    ),
  );
  // Whole pixels keep the squares equal, and not every scanner reads light on dark.
  const pixels = side * Math.max(Math.floor(300 / side), 2);
  return (
    <>
      <p>Scan this with your phone's camera, or paste the link under Add a computer in another window.</p>
      <svg
        className="qr"
        role="img"
        aria-label="QR code of the pairing link"
        viewBox={`0 0 ${side} ${side}`}
        width={pixels}
        height={pixels}
        shapeRendering="crispEdges"
      >
        <rect width={side} height={side} fill="#fff" />
        <path d={runs.join("")} fill="#000" />
      </svg>
      <p className="pairing-link">
        <code className="truncate spacer">{link}</code>
        <CopyButton text={link} label="Copy the link" />
      </p>
      <p className="faint">
        It works once, until {formatWhen(expires)}, for a device that is signed in to your account. Keep it to yourself:
        that device gets to work on {computer}.
      </p>
    </>
  );
}
