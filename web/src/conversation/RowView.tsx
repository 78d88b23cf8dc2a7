// Draws one row of the conversation: a message, a reply, a call, a note or the end of a turn.

import { Brain, FoldVertical, Pencil, TriangleAlert, Undo2, UnfoldVertical } from "lucide-react";
import { memo, type ReactNode, use } from "react";
import { tokensOf } from "../cost/spending.ts";
import { describeUsage } from "../cost/words.ts";
import { Markdown } from "../markdown/Markdown.tsx";
import { showOverlay } from "../state/view.ts";
import { count, formatWhen } from "../text/format.ts";
import { pathPerLine } from "../text/paths.ts";
import { CopyButton, IconButton } from "../ui/Button.tsx";
import { Boundary } from "../ui/states.tsx";
import { Account } from "./Account.tsx";
import { nameAccount } from "./accounts.ts";
import { RowContext } from "./context.ts";
import { useDisclosure } from "./disclosure.ts";
import { Ending } from "./Ending.tsx";
import { Fold } from "./Fold.tsx";
import { Hooks } from "./Hooks.tsx";
import { Picture } from "./Picture.tsx";
import type { Row, RowOf } from "./rows.ts";
import { Reads } from "./tools/Reads.tsx";
import { ToolCard } from "./tools/ToolCard.tsx";

interface RowProps {
  row: Row;
  /** Whether it ends an idle session. */
  last: boolean;
  /** Whether a search led here. */
  marked: boolean;
  /** The router's account that answered before it, if that is another than its own. */
  switchedFrom: string | undefined;
}

const SHOWN_CHARACTERS = 1500;
const SHOWN_LINES = 14;
/** Laying out more than this at once would hold up the window. */
const MOST_CHARACTERS = 200_000;

export const RowView = memo(function RowView({ row, last, marked, switchedFrom }: RowProps): ReactNode {
  const { worker } = use(RowContext);
  const { answeredBy, usage } = row;
  const namesAccount = switchedFrom !== undefined || (row.type === "reply" && row.final);
  const account = answeredBy && namesAccount && <Account by={answeredBy} switchedFrom={switchedFrom} />;
  const by = answeredBy && !namesAccount ? ` by ${nameAccount(answeredBy)}` : "";
  return (
    <div className="row" data-type={row.type} data-marked={marked || undefined}>
      {/* Words are on screen before their account is known, and a line above them would move them. */}
      {row.type !== "reply" && account}
      <Boundary>
        {row.type === "user" && <UserMessage row={row} whole={marked} />}
        {row.type === "reply" && <Reply row={row} />}
        {row.type === "tool" && <ToolCard call={row.call} />}
        {row.type === "reads" && <Reads id={row.key} calls={row.calls} />}
        {row.type === "hooks" && <Hooks id={row.key} runs={row.runs} />}
        {row.type === "note" && <Note row={row} />}
        {row.type === "ending" && <Ending turn={row.turn} last={last && !worker} />}
      </Boundary>
      {row.type === "reply" && account}
      {usage && tokensOf(usage) > 0 && (
        <div className="row-usage truncate">
          Reply{by}: {describeUsage(usage)}
        </div>
      )}
    </div>
  );
});

function UserMessage({ row, whole }: { row: RowOf<"user">; whole: boolean }): ReactNode {
  const { session, worker } = use(RowContext);
  const [open, toggle] = useDisclosure(row.key, whole);
  const start = row.text.slice(0, SHOWN_CHARACTERS).split("\n", SHOWN_LINES).join("\n");
  const long = start.length < row.text.trimEnd().length;
  const beyond = row.text.length - MOST_CHARACTERS;
  const edit = () => showOverlay({ type: "edit", session, seq: row.seq, text: row.text, images: row.images });
  return (
    <article aria-label={worker ? "Its task" : "Your message"}>
      <div className="user-message">
        {row.images.length > 0 && (
          <div className="pictures">
            {row.images.map((image) => (
              <Picture key={image.blob} image={image} label="Attached image" />
            ))}
          </div>
        )}
        <p>{long && !open ? `${start}…` : row.text.slice(0, MOST_CHARACTERS)}</p>
        {open && beyond > 0 && <p className="faint">Copy the message to see {count(beyond, "more character")}.</p>}
        {long && (
          <button type="button" className="more" aria-expanded={open} onClick={toggle}>
            {open ? "Show less" : "Show all"}
          </button>
        )}
        {row.expanded && <Expansion id={`${row.key}:expanded`} text={row.expanded} />}
      </div>
      <div className="row-actions">
        <time>{formatWhen(row.time)}</time>
        <CopyButton text={row.text} label="Copy the message" />
        {!worker && <IconButton small icon={Pencil} label="Edit and branch from here" onClick={edit} />}
      </div>
    </article>
  );
}

/** What the model got for a message that names a command or has resources. */
function Expansion({ id, text }: { id: string; text: string }): ReactNode {
  const beyond = text.length - MOST_CHARACTERS;
  return (
    <Fold id={id} icon={<UnfoldVertical />} summary="As the model got it">
      <div className="card">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
        <div className="output" tabIndex={0}>
          <pre>{text.slice(0, MOST_CHARACTERS)}</pre>
        </div>
        <div className="card-bar">
          <span className="spacer">
            {beyond > 0 ? `Copy it to see ${count(beyond, "more character")}.` : count(text.length, "character")}
          </span>
          <CopyButton text={text} label="Copy what the model got" />
        </div>
      </div>
    </Fold>
  );
}

function Reply({ row }: { row: RowOf<"reply"> }): ReactNode {
  const text = row.text + (row.draft?.text ?? "");
  const reasoning = row.reasoning + (row.draft?.reasoning ?? "");
  const growing = row.draft !== undefined;
  return (
    <article aria-label="Reply">
      {/\S/.test(reasoning) && (
        <Fold
          id={`${row.key}:reasoning`}
          icon={<Brain />}
          summary={growing && !text ? latestThought(reasoning) : "Reasoning"}
        >
          <div className="aside">
            <Markdown text={reasoning} growing={growing && !text} />
          </div>
        </Fold>
      )}
      {/\S/.test(text) && (
        <div className="reply">
          <Markdown text={text} growing={growing} />
          {row.final && (
            <div className="row-actions">
              <CopyButton text={text} label="Copy the reply" />
            </div>
          )}
        </div>
      )}
    </article>
  );
}

/** The line being written, so that the folded reasoning shows that it moves. */
function latestThought(reasoning: string): string {
  const end = reasoning.trimEnd();
  const start = end.lastIndexOf("\n") + 1;
  return end.slice(start, start + 200).replace(/[*#`]/g, "") || "Reasoning";
}

function Note({ row }: { row: RowOf<"note"> }): ReactNode {
  const { cwd } = use(RowContext);
  if (row.kind === "warning") {
    return (
      <p className="warning">
        <TriangleAlert aria-label="Warning" />
        {pathPerLine(cwd, row.text)}
      </p>
    );
  }
  const compacted = row.kind === "compacted";
  return (
    <Fold id={row.key} icon={compacted ? <FoldVertical /> : <Undo2 />} summary={row.text}>
      {row.detail && (
        <div className="aside">{compacted ? <Markdown text={row.detail} /> : <pre>{row.detail}</pre>}</div>
      )}
    </Fold>
  );
}
