// Chooses what fills the screen: the app, the pairing, or what stands in the way of both.

import { Smartphone } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { App } from "../app/App.tsx";
import { UnsentListContext } from "../composer/unsent.ts";
import { useComputers } from "../state/computers.ts";
import { Boundary } from "../ui/states.tsx";
import { useHalt } from "./device.ts";
import { Halted } from "./Halted.tsx";
import { usePairing } from "./link.ts";
import { Notices } from "./Notices.tsx";
import { Pairing } from "./Pairing.tsx";
import { UnsentList } from "./UnsentList.tsx";

const SECTIONS = [
  { value: "device", label: "This device", icon: Smartphone, Content: lazy(() => import("./ThisDevice.tsx")) },
];

export function Phone(): ReactNode {
  const halt = useHalt();
  const alone = useComputers((computers) => computers.length === 0);
  const pairing = usePairing(({ open }) => open);
  if (halt) return <Halted reason={halt} />;
  if (alone || pairing) {
    return (
      <Boundary>
        <Pairing />
      </Boundary>
    );
  }
  return (
    <UnsentListContext value={UnsentList}>
      <App sections={SECTIONS} notice={<Notices />} />
    </UnsentListContext>
  );
}
