// One terminal: its screen, and below it who has the keyboard, how it has ended, and the way to the composer.

import type { Terminal } from "@horon/sdk";
import type { Terminal as Emulator } from "@xterm/xterm";
import emulatorStyles from "@xterm/xterm/css/xterm.css?inline";
import { TextQuote } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { extendDraft, focusComposer } from "../composer/drafts.ts";
import { type Native, useNative } from "../native/context.ts";
import { FILES, invalidate } from "../state/cache.ts";
import type { Computer } from "../state/computers.ts";
import { useComputer, useConnection } from "../state/connection.ts";
import { oneAtATime } from "../state/oneAtATime.ts";
import { closeDrawers } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { fenced } from "../text/quoting.ts";
import { Button } from "../ui/Button.tsx";
import { describeKeys } from "../ui/keys.ts";
import { codeOf, notify, reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { touch } from "../ui/touch.ts";
import { useChoices } from "./choices.ts";
import { KEYS } from "./emulator.ts";
import { loopbackPort } from "./links.ts";
import type { ListedTerminal } from "./list.ts";
import { showScreen } from "./screen.ts";
import { TouchKeys } from "./TouchKeys.tsx";
import { loadFont } from "./theme.ts";

/** The list of terminals is read again this long after output, which may come from a program that has just begun. */
const RELIST_MS = 400;

interface TerminalViewProps {
  session: string;
  terminal: ListedTerminal;
  /** Whether the session takes messages. */
  quotable: boolean;
  /** Asked once, when the screen is ready. */
  takesFocus: () => boolean;
  onLeave: () => void;
  /** The terminal's entry in the list may be out of date. */
  onChange: () => void;
}

export function TerminalView(props: TerminalViewProps): ReactNode {
  const { session, terminal, quotable, onChange } = props;
  const computer = useComputer();
  const { connection } = computer;
  const { copyText, openLink } = useNative();

  const host = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator>();
  const [selected, setSelected] = useState(false);
  const [cut, setCut] = useState(false);
  const [failure, setFailure] = useState<unknown>();
  const noteEnter = useFilesAfterCommands(terminal);
  const [retries, setRetries] = useState(0);
  const running = terminal.running && !terminal.gone;
  const mine = terminal.keyboard === "person";
  const address = { session, terminal: terminal.id };

  const quote = () => {
    const text = emulator?.getSelection().trimEnd();
    if (!text || !quotable) return;
    extendDraft(connection.keyOf(session), { text: `${fenced(text)}\n` });
    emulator?.clearSelection();
    closeDrawers();
    focusComposer();
  };
  const open = (url: URL) => openAddress(url, { computer, openLink, session, isJob: terminal.job !== null });
  const control = async (taken: boolean) => {
    await connection.call("terminal.control", { ...address, keyboard: taken ? "person" : "model" });
    onChange();
    if (taken) emulator?.focus();
  };
  const latest = useEffectEvent(() => ({ ...props, address, running, mine, quote, open, copyText, noteEnter }));

  // biome-ignore lint/correctness/useExhaustiveDependencies: each retry shows the screen anew
  useEffect(() => {
    const lifetime = new AbortController();
    const { signal } = lifetime;
    const unlessGone = (report: (error: unknown) => void) => (error: unknown) => {
      if (signal.aborted) return;
      latest().onChange();
      if (codeOf(error) !== "not_found") report(error);
    };
    const relist = oneAtATime(async () => {
      await new Promise((later) => setTimeout(later, RELIST_MS));
      latest().onChange();
    });
    void loadFont().then(() => {
      if (signal.aborted || !host.current) return;
      const shown = showScreen(host.current, {
        client: connection.client,
        address: latest().address,
        fits: latest().terminal.job === null,
        signal,
        events: {
          typing(keys) {
            if (keys.includes("\r")) latest().noteEnter();
            const { running, mine } = latest();
            if (running && !mine) notify("The agent has this terminal's keyboard. Take over to type.");
            return running && mine;
          },
          leave: () => latest().onLeave(),
          quote: () => latest().quote(),
          copy: (text) => latest().copyText(text).catch(reportFailure),
          open: (url) => latest().open(url).catch(reportFailure),
          drawn(isCut) {
            setCut(isCut);
            relist();
          },
          refused: unlessGone(reportFailure),
          lost: unlessGone(setFailure),
        },
      });
      shown.onSelectionChange(() => setSelected(shown.hasSelection()));
      if (latest().takesFocus()) shown.focus();
      setEmulator(shown);
    });
    return () => lifetime.abort();
  }, [connection, retries]);

  useScreenReader(emulator);

  const retry = () => {
    setFailure(undefined);
    setRetries(retries + 1);
  };
  // The foot comes first for the keyboard, as Tab does not leave the screen.
  return (
    <>
      <style>{emulatorStyles}</style>
      <div className="pane-foot terminal-foot">
        {terminal.job !== null && running && (
          // biome-ignore lint/a11y/noLabelWithoutControl: the switch is a button
          <label className="switch-line">
            <Switch label="Take over" checked={mine} onChange={(taken) => control(taken).catch(reportFailure)} />
            Take over
          </label>
        )}
        <p className="spacer" role="status">
          {stateOf(terminal)}
          {cut && " Earlier output was dropped."}
        </p>
        {quotable && !touch && (
          <Button
            small
            variant="ghost"
            icon={TextQuote}
            title={`Add the selected text to your message (${describeKeys(KEYS.quote)})`}
            disabled={!selected}
            onClick={quote}
          >
            Add to message
          </Button>
        )}
      </div>
      {touch && emulator && running && mine && <TouchKeys emulator={emulator} />}
      {failure !== undefined && (
        <div className="pane-inset">
          <Failure title="The terminal could not be read" error={failure} onRetry={retry} />
        </div>
      )}
      {terminal.job !== null && (
        <code className="terminal-command truncate" title={revealHidden(terminal.title)}>
          {revealHidden(terminal.title)}
        </code>
      )}
      <div ref={host} className="terminal-screen" data-fixed={terminal.job !== null} data-ended={!running} />
    </>
  );
}

interface Origin {
  computer: Computer;
  openLink: Native["openLink"];
  session: string;
  isJob: boolean;
}

/** Opens an address that a terminal has printed. A job's port is in the sandbox, so it is forwarded first. */
async function openAddress(url: URL, { computer, openLink, session, isJob }: Origin): Promise<void> {
  const { kind, name, connection } = computer;
  const port = loopbackPort(url);
  if (port !== null && kind !== "local") return notify(`This address is on ${name}, and can be opened only there.`);
  if (port !== null && isJob) {
    url.host = new URL((await connection.call("job.open", { session, port })).url).host;
  }
  // Servers print the address that means "every one", and browsers refuse it.
  if (["0.0.0.0", "[::]"].includes(url.hostname)) url.hostname = "localhost";
  await openLink(url.href);
}

function useScreenReader(emulator: Emulator | undefined): void {
  const screenReader = useChoices((choices) => choices.screenReader);
  useEffect(() => {
    if (!emulator) return;
    emulator.options.screenReaderMode = screenReader;
    const leaving = touch ? "" : ` ${describeKeys(KEYS.leave)} leaves it.`;
    const hearing = screenReader ? "" : " To hear it, choose Follow with a screen reader in the command palette.";
    emulator.textarea?.setAttribute("aria-label", `Terminal.${leaving}${hearing}`);
  }, [emulator, screenReader]);
}

/**
 * No event tells of what the person's commands change, such as the branch, and a server or tmux may run all the while.
 * So the files are read again after each Enter, of which the returned function is told, and whenever a program ends.
 */
function useFilesAfterCommands(terminal: Terminal): () => void {
  const { queries } = useConnection();
  const [linesEntered, setLinesEntered] = useState(0);
  const programs = terminal.programs.join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a program that has ended may have changed files
  useEffect(() => {
    if (linesEntered === 0) return;
    const timer = setTimeout(() => invalidate(queries, FILES), 2 * RELIST_MS);
    return () => clearTimeout(timer);
  }, [queries, programs, linesEntered]);
  return () => setLinesEntered((count) => count + 1);
}

function stateOf({ job, running, gone, exit_code, keyboard }: ListedTerminal): string {
  const what = job === null ? "The shell" : "The job";
  if (gone && running)
    return job === null ? "It was closed elsewhere, or ended with the daemon." : "The job has ended.";
  if (!running) return `${what} has ended${exit_code ? ` with exit ${exit_code}` : ""}.`;
  if (job === null) return touch ? "" : `${describeKeys(KEYS.leave)} leaves the terminal.`;
  return keyboard === "person" ? "You have the keyboard. The agent sees the screen." : "The agent has the keyboard.";
}
