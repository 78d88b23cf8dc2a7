import type { SessionInfo } from "@horon/sdk";
import { type ComponentProps, Fragment, type ReactNode } from "react";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu.tsx";
import { operationsOn } from "./operations.ts";

type SessionMenuProps = Omit<ComponentProps<typeof Menu>, "children"> & { session: SessionInfo };

export function SessionMenu({ session, ...menu }: SessionMenuProps): ReactNode {
  return (
    <Menu {...menu}>
      {operationsOn(session).map(({ label, icon, danger, run }) => (
        <Fragment key={label}>
          {danger && <MenuSeparator />}
          <MenuItem icon={icon} danger={danger} onSelect={run}>
            {label}
          </MenuItem>
        </Fragment>
      ))}
    </Menu>
  );
}
