// The menu of what can be done to a session, for the sidebar and the header.

import type { SessionInfo } from "@horon/sdk";
import { type ComponentProps, Fragment, type ReactNode } from "react";
import { useNative } from "../native/context.ts";
import { useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { Menu, MenuItem, MenuSeparator } from "../ui/Menu.tsx";
import { operationsOn } from "./operations.ts";

type SessionMenuProps = Omit<ComponentProps<typeof Menu>, "children"> & { session: SessionInfo };

export function SessionMenu({ session, ...menu }: SessionMenuProps): ReactNode {
  const operations = operationsOn(useConnection(), useNative(), session, useRights().administer).filter(
    ({ enabled }) => enabled !== false,
  );
  return (
    <Menu {...menu}>
      {operations.map(({ label, icon, danger, run }) => (
        <Fragment key={label}>
          {danger && <MenuSeparator />}
          <MenuItem icon={icon} danger={danger} onSelect={() => run()}>
            {label}
          </MenuItem>
        </Fragment>
      ))}
    </Menu>
  );
}
