// Shows the exact content of a project's own Horon files, and gives or withdraws the trust in it.

import type { Trust } from "@horon/sdk";
import type { ReactNode } from "react";
import { Code } from "../code/Code.tsx";
import { useConnection } from "../state/connection.ts";
import { revealAll } from "../text/blanks.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo } from "../text/paths.ts";
import { Confirm } from "../ui/Confirm.tsx";

/** `trust` must stay as it was when the dialog opened, so that a later change cannot be trusted unseen. */
export function TrustDialog({ cwd, trust, onClose }: { cwd: string; trust: Trust; onClose: () => void }): ReactNode {
  const { call } = useConnection();
  const { project, trusted, digest, files } = trust;
  return (
    <Confirm
      title={trusted ? `What you trust in ${baseName(project)}` : `Trust ${baseName(project)}?`}
      size="medium"
      action={trusted ? "Withdraw the trust" : "Trust these files"}
      failureTitle={trusted ? undefined : "Nothing was trusted"}
      danger={trusted}
      onConfirm={() => call("trust.set", { cwd, digest: trusted ? null : digest })}
      onClose={onClose}
    >
      <p className="faint">
        These files can allow commands and start programs as you. Your trust covers exactly this content: if it changes,
        you are asked again.
      </p>
      {files.map(({ path, text }) => (
        <div key={path} className="card">
          <div className="card-bar">{revealHidden(relativeTo(project, path))}</div>
          <Code wrap code={revealAll(text.replaceAll("\r\n", "\n").trimEnd())} language={path} />
        </div>
      ))}
    </Confirm>
  );
}
