// A failure whose message ends in what a program printed, such as a hook or a signer.

import type { ReactNode } from "react";
import { revealHidden } from "../text/hidden.ts";
import { messageOf } from "../ui/notices.ts";
import { Failure } from "../ui/states.tsx";
import "./commit.css";

interface GitFailureProps {
  title: string;
  error: unknown;
  /** Buttons that mend it. */
  children?: ReactNode;
}

export function GitFailure({ title, error, children }: GitFailureProps): ReactNode {
  const [cause, ...lines] = revealHidden(messageOf(error).replace(/\r\n?/g, "\n")).split("\n");
  return (
    <Failure title={title} error={cause}>
      {(lines.length > 0 || children) && (
        <>
          {lines.length > 0 && (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: long output scrolls, also by keys
            <pre className="git-output" tabIndex={0} ref={showEnd}>
              {lines.join("\n")}
            </pre>
          )}
          {children}
        </>
      )}
    </Failure>
  );
}

/** A program says last why it failed. */
function showEnd(output: HTMLElement | null): void {
  output?.scrollTo(0, output.scrollHeight);
}
