// The open session's transcript: a windowed list of the rows in memory.

import type { SessionInfo } from "@horon/sdk";
import { ArrowDown, CloudOff, MessageSquare, Search } from "lucide-react";
import { type ReactNode, useEffect, useImperativeHandle, useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useActions } from "../state/actions.ts";
import { useComputer, useConnection, useConnectionState } from "../state/connection.ts";
import { useView } from "../state/view.ts";
import { baseName } from "../text/paths.ts";
import { IconButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Empty } from "../ui/states.tsx";
import { Activity } from "./Activity.tsx";
import { switchesIn } from "./accounts.ts";
import { RowContext } from "./context.ts";
import { disclose } from "./disclosure.ts";
import { Find } from "./Find.tsx";
import { useLive } from "./live.ts";
import { pageHolding, reachesTail, shownPages } from "./pages.ts";
import { RowView } from "./RowView.tsx";
import { callsOf, indexOfSeq } from "./rows.ts";
import { transcript } from "./transcript.ts";
import { useScrolling } from "./useScrolling.ts";
import "./conversation.css";

export default function Conversation({ session }: { session: SessionInfo }): ReactNode {
  const ready = useLive((live) => live.ready);
  const generation = useLive((live) => live.generation);
  const [finding, setFinding] = useState(0);
  const worker = session.parent !== null;
  const context = useMemo(() => ({ session: session.id, cwd: session.cwd, worker }), [session.id, session.cwd, worker]);
  useActions([
    { title: "Find in this session", icon: Search, keys: "mod+f", command: "find", run: () => setFinding(finding + 1) },
  ]);

  return (
    <RowContext value={context}>
      {ready ? <Transcript key={generation} project={session.project} /> : <Away />}
      {finding > 0 && <Find session={session.id} focusRequests={finding} onClose={() => setFinding(0)} />}
    </RowContext>
  );
}

function Away(): ReactNode {
  const { kind, name, connection } = useComputer();
  const { error } = useConnectionState();
  if (kind === "local" || !error) return null;
  return (
    <Empty icon={CloudOff} title={`This conversation is on ${name}`}>
      It shows once that computer can be reached. {connection.prompt && "A message that you send now waits for it."}
    </Empty>
  );
}

function Transcript({ project }: { project: string }): ReactNode {
  const { live } = useConnection();
  const pages = useLive((live) => live.pages);
  const shifted = useLive((live) => live.shifted);
  const running = useLive((live) => live.status.phase !== null);
  const target = useView((view) => view.target);
  const rows = useMemo(() => shownPages(pages).flatMap(({ rows }) => rows), [pages]);
  const switches = useMemo(() => switchesIn(rows), [rows]);
  const atTail = reachesTail(pages);
  const list = useRef<VirtualizerHandle>(null);
  const { scroller, away, setFollowing } = useScrolling(target === null);
  const [marked, setMarked] = useState<string>();

  const holdsTarget = target !== null && pageHolding(pages, target) !== undefined;
  // biome-ignore lint/correctness/useExhaustiveDependencies: it scrolls once for each target, not with each row
  useEffect(() => {
    if (target === null) return;
    if (!holdsTarget) return void live.loadAround(target).catch(reportFailure);
    const index = indexOfSeq(rows, target);
    const row = rows[index];
    const call = row && callsOf(row).find(({ resultSeq }) => resultSeq === target);
    if (call) disclose([row.key, call.id]);
    setFollowing(false);
    setMarked(row?.key);
    list.current?.scrollToIndex(index, { align: "start", offset: -64 });
    useView.setState({ target: null });
  }, [target, holdsTarget]);

  const toLatest = () => {
    live.returnToTail();
    setFollowing(true);
  };
  const turnPage = (pages: number) => {
    if (pages < 0) setFollowing(false);
    scroller.current?.scrollBy({ top: pages * scroller.current.clientHeight * 0.85 });
  };
  useActions([{ title: "Go to the latest message", icon: ArrowDown, keys: "mod+end", run: toLatest }]);
  useImperativeHandle(transcript, () => ({ toLatest, turnPage }));

  const last = atTail && !running ? rows.findLast(({ type }) => type !== "note" && type !== "hooks") : undefined;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section ref={scroller} className="transcript" aria-label="Conversation" aria-busy={running} tabIndex={0}>
        <div className="column">
          <Virtualizer ref={list} scrollRef={scroller} data={rows} shift={shifted} bufferSize={600}>
            {(row) => (
              <RowView
                key={row.key}
                row={row}
                last={row === last}
                marked={row.key === marked}
                switchedFrom={switches.get(row.key)}
              />
            )}
          </Virtualizer>
          {atTail && <Activity />}
        </div>
      </section>
      {rows.length === 0 && !running && pages.tail.first === 0 && (
        <Empty icon={MessageSquare} title="Nothing here yet">
          Describe a change, or ask a question about {baseName(project)}.
        </Empty>
      )}
      {away && (
        <IconButton
          className="to-latest"
          variant="plain"
          icon={ArrowDown}
          label="Go to the latest message"
          keys="mod+end"
          onClick={toLatest}
        />
      )}
    </>
  );
}
