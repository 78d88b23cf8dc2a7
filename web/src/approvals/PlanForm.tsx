// The model's plan, to read, edit and approve with a mode to go on in, or to send back.

import { ClipboardList, Eye, Pencil, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { modesFor } from "../composer/modes.ts";
import { useTurns } from "../conversation/turns.ts";
import { Markdown } from "../markdown/Markdown.tsx";
import { useRights } from "../state/rights.ts";
import { revealHidden } from "../text/hidden.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Select } from "../ui/Menu.tsx";
import { notify } from "../ui/notices.ts";
import { type SubjectOf, useAnswering } from "./answers.ts";
import { Frame, GrowingField, isEnter } from "./Frame.tsx";
import type { CardProps } from "./Heading.tsx";
import { Scrolling } from "./Scrolling.tsx";

export function PlanForm({ card, subject }: { card: CardProps; subject: SubjectOf<"plan"> }): ReactNode {
  const { answer } = useTurns(card.session);
  const answering = useAnswering(card.session, card.approval.id);
  const { draft, change } = answering;
  const { plan, note = "" } = draft;
  const edited = plan !== undefined;
  const noted = /\S/.test(note);
  const [view, setView] = useState<"read" | "edit" | "resumed">(edited ? "resumed" : "read");
  const editing = view !== "read";
  // A text field has only line feeds, so any other ending would count as an edit.
  const proposed = subject.plan.replace(/\r\n?/g, "\n");
  const text = plan ?? proposed;
  const modes = modesFor(useRights().administer).filter(({ value }) => value !== "plan" && value !== "read-only");
  const mode = modes.find(({ value }) => value === (draft.mode ?? subject.mode))?.value ?? "workspace";

  const approve = () => {
    focusComposer();
    return answering.send(["plan"], () => answer(card.approval, "allow", { plan, mode }));
  };
  const decline = () => {
    const parts = [note.trim(), plan?.trim() && `Start from my edited version:\n\n${plan}`];
    const message = parts.filter(Boolean).join("\n\n") || undefined;
    focusComposer();
    return answering.send(["plan", "note"], () => answer(card.approval, "deny", { message }));
  };
  const discard = () => {
    change({ plan: undefined });
    notify("Your edits were discarded.", { label: "Undo", run: () => change({ plan }) });
  };

  return (
    <Frame
      {...{ card, answering }}
      label="Proposed plan"
      icon={ClipboardList}
      begun={edited || noted || editing}
      accept={{
        label: <span>Approve{edited && <span className="with-room"> as edited</span>}</span>,
        title: "Approve the plan",
        disabled: !/\S/.test(text),
        run: approve,
      }}
      decline={{
        label: noted || edited ? "Send back" : "Decline",
        title: noted || edited ? "Send the plan back" : "Decline the plan",
        main: noted,
        run: decline,
      }}
      tools={
        <>
          {edited && <IconButton small icon={Undo2} label="Discard my edits" onClick={discard} />}
          <Button
            small
            variant="ghost"
            icon={editing ? Eye : Pencil}
            aria-label={editing ? "Preview" : "Edit"}
            onClick={() => setView(editing ? "read" : "edit")}
          >
            <span className={editing ? "with-room" : undefined}>{editing ? "Preview" : "Edit"}</span>
          </Button>
        </>
      }
      option={
        <>
          <span className="then with-room">then go on in</span>
          <Select
            variant="ghost"
            label="Go on in mode"
            options={modes}
            value={mode}
            onChange={(mode) => change({ mode })}
          />
        </>
      }
    >
      {editing ? (
        <textarea
          className="card plan-editor mono"
          aria-label="The plan, in Markdown"
          data-entry
          // biome-ignore lint/a11y/noAutofocus: the person has just asked to edit
          autoFocus={view === "edit"}
          rows={rowsFor(proposed)}
          spellCheck={false}
          value={text}
          onChange={({ target }) => change({ plan: target.value === proposed ? undefined : target.value })}
        />
      ) : (
        <Scrolling className="plan-text" role="article" aria-label="The plan" data-entry>
          <Markdown text={revealHidden(text)} />
        </Scrolling>
      )}
      <GrowingField
        aria-label="What should change"
        placeholder="Or say what should change"
        value={note}
        onChange={({ target }) => change({ note: target.value })}
        onKeyDown={(event) => {
          if (!isEnter(event)) return;
          event.preventDefault();
          if (noted && card.armed && !event.repeat) void decline();
        }}
      />
    </Frame>
  );
}

/** About as many as the text takes once it wraps, and some to add to. */
function rowsFor(text: string): number {
  return text.split("\n").length + Math.ceil(text.length / 100) + 3;
}
