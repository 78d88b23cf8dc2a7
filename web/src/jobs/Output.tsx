// What a job has printed. It follows the end, and stands still while the person has scrolled away or selected some.

import type { Job } from "@horon/sdk";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { asPrinted } from "../conversation/tools/describe.ts";
import { formatBytes } from "../text/format.ts";
import { Button } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { useHeld } from "../ui/steady.ts";

/** The daemon saves no more of one job's output. */
const SAVED_BYTES = 64 << 20;

export function Output({ job }: { job: Job }): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const [scrolledAway, setScrolledAway] = useState(false);
  const [selected, setSelected] = useState(false);
  const reading = scrolledAway || selected;
  const { output, omitted_bytes, output_file } = useHeld(job, reading);
  const text = asPrinted(output);
  // After each drawing, as the box also changes its height when a row appears below it.
  useLayoutEffect(() => {
    if (!reading) box.current?.scrollTo({ top: box.current.scrollHeight });
  });
  useEffect(() => {
    const look = () => {
      const selection = getSelection();
      setSelected(selection?.isCollapsed === false && box.current?.contains(selection.anchorNode) === true);
    };
    document.addEventListener("selectionchange", look);
    return () => document.removeEventListener("selectionchange", look);
  }, []);
  if (!text) return <p className="job-silent">{job.running ? "No output yet." : "It printed nothing."}</p>;
  const follow = () => {
    getSelection()?.removeAllRanges();
    box.current?.focus();
    setScrolledAway(false);
  };
  return (
    <>
      <div className="job-printed">
        <pre
          ref={box}
          className="job-output"
          role="log"
          aria-live="off"
          aria-label={`Output of job ${job.id}`}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          tabIndex={0}
          onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
            setScrolledAway(scrollHeight - scrollTop - clientHeight >= 8)
          }
        >
          {text}
        </pre>
        {(output !== job.output || omitted_bytes !== job.omitted_bytes) && (
          <Button small icon={ArrowDown} onClick={follow}>
            Show new output
          </Button>
        )}
      </div>
      {omitted_bytes > 0 && (
        <p className="card-bar">
          <span className="spacer truncate">The first {formatBytes(omitted_bytes)} are not shown.</span>
          {output_file && (
            <EditorButton
              small
              variant="ghost"
              path={output_file}
              text={omitted_bytes + output.length > SAVED_BYTES ? "Open the first 64 MiB" : "Open all in the editor"}
            />
          )}
        </p>
      )}
    </>
  );
}
