// The router's account that gave a reply. It is a quiet line, which stands out only where the account has changed.

import type { AnsweredBy } from "@horon/sdk";
import { ArrowRightLeft } from "lucide-react";
import type { ReactNode } from "react";
import { revealHidden } from "../text/hidden.ts";
import { nameAccount } from "./accounts.ts";

export function Account({ by, switchedFrom }: { by: AnsweredBy; switchedFrom: string | undefined }): ReactNode {
  const name = nameAccount(by);
  return (
    <p className="row-account" data-switched={switchedFrom !== undefined} title={name}>
      {switchedFrom === undefined ? (
        <span className="truncate">Answered by {name}</span>
      ) : (
        <>
          <ArrowRightLeft />
          <span className="truncate">
            Switched from {revealHidden(switchedFrom)} to <strong>{name}</strong>
          </span>
        </>
      )}
    </p>
  );
}
