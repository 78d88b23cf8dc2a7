// The Terminal pane: a tab for each of the person's shells in a session, and for each job that has a terminal.

import type { SessionInfo, Terminal, TerminalSize } from "@horon/sdk";
import { Accessibility, Activity, Plus, SquareTerminal, Trash2 } from "lucide-react";
import { type ReactNode, type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { useActions } from "../state/actions.ts";
import { useComputerInWords, useConnection } from "../state/connection.ts";
import { useRights } from "../state/rights.ts";
import { useView } from "../state/view.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Losses } from "../ui/Losses.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Awaited } from "../ui/Pane.tsx";
import { Empty, Failure } from "../ui/states.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { touch } from "../ui/touch.ts";
import { useTask } from "../ui/useTask.ts";
import { chooseTerminal, useChoices } from "./choices.ts";
import { identify, type ListedTerminal, useShown, useTerminals } from "./list.ts";
import { sizeWithinLimits } from "./screen.ts";
import { TerminalView } from "./TerminalView.tsx";
import { colorsOf, themeAt } from "./theme.ts";
import "./terminal.css";

/** Whether the person has asked for the pane in this session. If it only stays open across sessions, it starts no shell. */
let askedFor = true;
useView.subscribe((now, before) => {
  if (now.pane !== before.pane) askedFor = true;
  else if (now.session !== before.session) askedFor = false;
});

const USUAL_PIXELS = { bars: 88, margins: 26, rowHeight: 17, columnWidth: 7.2 };

export default function Terminals({ session }: { session: SessionInfo }): ReactNode {
  const computer = useComputerInWords();
  if (useRights().administer) return <SessionTerminals session={session} />;
  return (
    <Empty icon={SquareTerminal} title="No terminal on this device">
      A terminal can do anything on {computer}, so this device must be allowed to administer it. Allow that there, in
      its settings.
    </Empty>
  );
}

function SessionTerminals({ session: { id: session, parent } }: { session: SessionInfo }): ReactNode {
  const { call, keyOf } = useConnection();
  const { terminals, opened, closed, error, reload } = useTerminals(session);
  const { shown: chosen, screenReader } = useChoices();
  const shown = useShown(terminals ?? [], chosen[keyOf(session)]);
  const [closing, setClosing] = useState<Terminal>();
  const opening = useTask();
  const root = useRef<HTMLDivElement>(null);

  const holdFocus = usePaneFocus(root);

  const open = async () => {
    const colors = root.current && colorsOf(themeAt(root.current));
    const terminal = await call("terminal.open", { session, size: likelySize(root.current), colors });
    chooseTerminal(keyOf(session), terminal.id);
    opened(terminal);
  };
  const openAnother = () => {
    holdFocus();
    opening.run(open);
  };
  const [starting, setStarting] = useState(askedFor);
  const begin = useEffectEvent(() => {
    setStarting(false);
    if (!starting || terminals?.length) return;
    opening.run(async (wanted) => {
      // The list in the cache may be the header's, and old.
      const now = await call("terminal.list", { session });
      if (now.terminals.length > 0) now.terminals.forEach(opened);
      else if (wanted()) await open();
    });
  });
  const isListed = terminals !== undefined;
  useEffect(() => {
    if (isListed) begin();
  }, [isListed]);

  const close = async (terminal: Terminal, gone = false) => {
    if (!gone) await call("terminal.close", { session, terminal: terminal.id });
    closed(terminal);
    holdFocus();
  };
  const askToClose = async (terminal: ListedTerminal) => {
    const now = (await call("terminal.list", { session })).terminals.find((it) => identify(it) === identify(terminal));
    if (now?.programs.length) setClosing(now);
    else await close(terminal, !now);
  };
  useActions([
    { title: "New terminal", icon: Plus, run: openAnother },
    {
      title: `Terminal: ${screenReader ? "Stop following" : "Follow"} with a screen reader`,
      icon: Accessibility,
      run: () => useChoices.setState({ screenReader: !screenReader }),
    },
  ]);

  const isRunningJob = shown?.job !== null && shown?.running === true && !shown.gone;
  const buttons = (
    <>
      <IconButton small icon={Plus} label="New terminal" onClick={openAnother} />
      <IconButton
        small
        icon={Trash2}
        label={isRunningJob ? "A job's terminal stays until the job has ended" : "Close this terminal"}
        disabled={isRunningJob}
        onClick={() => shown && askToClose(shown).catch(reportFailure)}
      />
    </>
  );
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only keeps keys from the window while it holds the focus
    <div
      ref={root}
      className="terminals"
      tabIndex={-1}
      onKeyDown={(press) =>
        press.target === root.current && !press.ctrlKey && !press.metaKey && press.stopPropagation()
      }
    >
      {opening.error !== undefined && (
        <div className="pane-inset">
          <Failure title="No terminal was opened" error={opening.error} onRetry={openAnother}>
            <Button onClick={opening.clear}>Dismiss</Button>
          </Failure>
        </div>
      )}
      {terminals && shown ? (
        <Tabs
          label="Terminals"
          tabs={tabsOf(terminals)}
          value={identify(shown)}
          onChange={(key) => chooseTerminal(keyOf(session), terminals.find((it) => identify(it) === key)?.id ?? null)}
          beside={buttons}
        >
          <TerminalView
            key={identify(shown)}
            session={session}
            terminal={shown}
            quotable={parent === null}
            takesFocus={() => {
              const focused = document.activeElement;
              const wasClicked = focused?.matches(".terminals .tab:not(:focus-visible)") === true && !touch;
              return focused === root.current || wasClicked;
            }}
            onLeave={() => root.current?.querySelector<HTMLElement>(".tab[aria-selected=true]")?.focus()}
            onChange={reload}
          />
        </Tabs>
      ) : !terminals || starting || opening.busy ? (
        <Awaited what="The terminals" error={error} reload={reload} />
      ) : (
        <Empty icon={SquareTerminal} title="No terminal" actions={<Button onClick={openAnother}>New terminal</Button>}>
          Your own shell in this session's folder. It goes on when the window closes, and the agent cannot see it.
        </Empty>
      )}
      {closing && (
        <CloseQuestion terminal={closing} onConfirm={() => close(closing)} onClose={() => setClosing(undefined)} />
      )}
    </div>
  );
}

interface CloseQuestionProps {
  terminal: Terminal;
  onConfirm: () => Promise<void>;
  onClose: () => void;
}

function CloseQuestion({ terminal, onConfirm, onClose }: CloseQuestionProps): ReactNode {
  return (
    <Confirm
      title="Close this terminal?"
      action="Close and end them"
      failureTitle="It was not closed"
      danger
      onConfirm={onConfirm}
      onClose={onClose}
    >
      <Losses
        title="This ends"
        losses={[{ summary: "the shell, and all that is running in it", items: terminal.programs }]}
      />
    </Confirm>
  );
}

/**
 * The pane holds the focus until a screen is there to take it, so that no key goes to the composer or stops the turn.
 * The returned function has it do so again.
 */
function usePaneFocus(root: RefObject<HTMLElement | null>): () => void {
  useLayoutEffect(() => {
    const pane = root.current;
    const walksTabs = document.activeElement?.matches(".tab:focus-visible") && !useView.getState().narrow;
    const take = () => askedFor && !walksTabs && (pane?.querySelector("textarea") ?? pane)?.focus();
    take();
    // A drawer gives the focus to its tab as it opens.
    const frame = requestAnimationFrame(take);
    return () => {
      cancelAnimationFrame(frame);
      if (pane?.contains(document.activeElement)) focusComposer();
    };
  }, [root]);
  return () => root.current?.focus();
}

/** For a shell's first prompt. Its screen measures the size once it is there. */
function likelySize(pane: HTMLElement | null): TerminalSize | null {
  const { bars, margins, rowHeight, columnWidth } = USUAL_PIXELS;
  return pane && sizeWithinLimits((pane.clientHeight - bars) / rowHeight, (pane.clientWidth - margins) / columnWidth);
}

/** A label leaves out what is running, or the tabs would move under the pointer as programs come and go. */
function tabsOf(terminals: ListedTerminal[]) {
  const shells = terminals.filter(({ job }) => job === null);
  return terminals.map((terminal) => {
    const number = shells.indexOf(terminal) + 1;
    const label = terminal.job === null ? `${terminal.title}${number > 1 ? ` ${number}` : ""}` : `Job ${terminal.job}`;
    return { value: identify(terminal), label, icon: terminal.job === null ? SquareTerminal : Activity };
  });
}
