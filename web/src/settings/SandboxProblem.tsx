// Why commands cannot be sandboxed on the daemon's computer, and the steps that mend it.

import type { ReactNode } from "react";
import { Code } from "../code/Code.tsx";
import { useCall } from "../state/connection.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Failure } from "../ui/states.tsx";

export function SandboxProblem(): ReactNode {
  const { data, reload } = useCall("daemon.info", {});
  if (!data?.sandbox_problem) return null;
  const steps = data.sandbox_steps.join("\n");
  return (
    <>
      <Failure title="Commands cannot be sandboxed here, so they ask first" error={data.sandbox_problem} />
      {steps && (
        <section className="sandbox-steps card" aria-label="Steps that mend the sandbox">
          <div className="card-bar">
            <span className="spacer">To mend it, run this in a terminal</span>
            <Button small variant="ghost" onClick={reload}>
              Check again
            </Button>
            <CopyButton text={steps} label="Copy the steps" />
          </div>
          <Code code={steps} language="bash" wrap />
        </section>
      )}
    </>
  );
}
