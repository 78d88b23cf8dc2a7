// Chooses the computer that a screen is about. It is absent while there is only one.

import { Laptop, type LucideIcon, MonitorSmartphone, Server } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { type Computer, useComputers } from "../state/computers.ts";
import { useComputer } from "../state/connection.ts";
import { Select } from "../ui/Menu.tsx";

export const ICONS: Record<Computer["kind"], LucideIcon> = { local: Laptop, ssh: Server, paired: MonitorSmartphone };

type ComputerSelectProps = Pick<ComponentProps<typeof Select>, "variant" | "small" | "onChange">;

export function ComputerSelect(select: ComputerSelectProps): ReactNode {
  const options = useComputers().map(({ id, name, kind }) => ({ value: id, label: name, icon: ICONS[kind] }));
  const { id } = useComputer();
  return options.length > 1 && <Select label="Computer" options={options} value={id} {...select} />;
}
