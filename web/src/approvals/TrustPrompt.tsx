// Offers to trust a project's own Horon files, once their exact content has been shown.

import type { Trust } from "@horon/sdk";
import { ShieldQuestion } from "lucide-react";
import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { count } from "../text/format.ts";
import { baseName } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { TrustDialog } from "./TrustDialog.tsx";
import "./approvals.css";

/** The digests that the person has put off until the next start. */
const usePutOff = create<Record<string, boolean>>(() => ({}));

export default function TrustPrompt({ cwd, trust }: { cwd: string; trust: Trust }): ReactNode {
  const putOff = usePutOff((digests) => digests[trust.digest]);
  const [reviewed, setReviewed] = useState<Trust>();
  if (putOff) return null;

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
      {reviewed && <TrustDialog cwd={cwd} trust={reviewed} onClose={() => setReviewed(undefined)} />}
    </section>
  );
}
