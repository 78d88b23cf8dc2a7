// Offers to trust a project's own Horon files, once their exact content has been shown.

import type { Trust } from "@horon/sdk";
import { ShieldQuestion } from "lucide-react";
import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { Code } from "../code/Code.tsx";
import { client } from "../state/client.ts";
import { count } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, relativeTo } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Failure } from "../ui/states.tsx";
import "./approvals.css";

/** The digests that the person has put off until the next start. */
const usePutOff = create<Record<string, boolean>>(() => ({}));

export default function TrustPrompt(props: { cwd: string; trust: Trust; onChange: () => void }): ReactNode {
  const { cwd, trust, onChange } = props;
  const putOff = usePutOff((digests) => digests[trust.digest]);
  // What is reviewed stays as it was opened, so that a later change cannot be trusted unseen.
  const [reviewed, setReviewed] = useState<Trust>();
  const [error, setError] = useState<unknown>();
  if (putOff) return null;

  const close = () => {
    setReviewed(undefined);
    setError(undefined);
    onChange();
  };
  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button
        variant="primary"
        onClick={() => client.call("trust.set", { cwd, digest: reviewed?.digest }).then(close, setError)}
      >
        Trust these files
      </Button>
    </>
  );
  return (
    <section className="question trust" aria-label="Project trust">
      <header>
        <ShieldQuestion />
        <h2>
          {baseName(trust.project)} brings {count(trust.files.length, "Horon file")} of its own, off until you trust{" "}
          {trust.files.length === 1 ? "it" : "them"}
        </h2>
        <Button small variant="ghost" onClick={() => usePutOff.setState({ [trust.digest]: true })}>
          Not now
        </Button>
        <Button small onClick={() => setReviewed(trust)}>
          Review
        </Button>
      </header>
      {reviewed && (
        <Dialog title={`Trust ${baseName(reviewed.project)}?`} size="medium" onClose={close} footer={footer}>
          <p className="faint">
            These files can allow commands and start programs as you. Your trust covers exactly this content: if it
            changes, you are asked again.
          </p>
          {error !== undefined && <Failure title="Nothing was trusted" error={error} />}
          {reviewed.files.map(({ path, text }) => (
            <div key={path} className="card">
              <div className="card-bar">{revealHidden(relativeTo(reviewed.project, path))}</div>
              <Code code={revealHidden(text.replaceAll("\r\n", "\n").trimEnd())} language={path} />
            </div>
          ))}
        </Dialog>
      )}
    </section>
  );
}
