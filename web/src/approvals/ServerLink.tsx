// The page that an MCP server asks the person to open. Only its button opens it: no shortcut does, and nothing is fetched.

import { Blocks, ExternalLink, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { focusComposer } from "../composer/drafts.ts";
import { useTurns } from "../conversation/turns.ts";
import { useNative } from "../native/context.ts";
import { useActions } from "../state/actions.ts";
import { isCovered, useView } from "../state/view.ts";
import { revealHidden } from "../text/hidden.ts";
import { parseUrl } from "../text/urls.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import type { SubjectOf } from "./answers.ts";
import { type CardProps, Heading } from "./Heading.tsx";
import { Scrolling } from "./Scrolling.tsx";

export function ServerLink({ card, subject }: { card: CardProps; subject: SubjectOf<"link"> }): ReactNode {
  const { answer } = useTurns(card.session);
  const { openLink } = useNative();
  const covered = useView(isCovered);
  const [opened, setOpened] = useState(false);
  const page = pageAt(subject.url);
  const decide = (decision: "allow" | "deny") => {
    focusComposer();
    return answer(card.approval, decision);
  };
  const onceSeen = (run: () => unknown) => ({ "aria-disabled": !card.armed, onClick: () => card.armed && run() });
  useActions([
    { title: "Decline the page", icon: X, keys: "escape", enabled: card.armed && !covered, run: () => decide("deny") },
  ]);
  return (
    <section className="question" aria-label="Page to open">
      <Heading {...card} icon={Blocks} />
      <Scrolling className="questions form" data-entry>
        {/* It comes first, so that no message can push it out of view. */}
        <div className="form-address">
          <div className="spacer">
            <strong>{page?.host ?? "This is not the address of a web page."}</strong>
            <code>{page?.href ?? revealHidden(subject.url)}</code>
            {page && /(^|\.)xn--/.test(page.hostname) && (
              <small className="bad">This host's name has letters that can pass for others.</small>
            )}
            {page?.protocol === "http:" && <small>The connection to it is not encrypted.</small>}
          </div>
          {page && <CopyButton text={page.href} label="Copy the address" />}
        </div>
        <p dir="auto">{revealHidden(subject.message)}</p>
      </Scrolling>
      <footer data-armed={card.armed}>
        {page && (
          <>
            <Button
              variant={opened ? "plain" : "primary"}
              icon={ExternalLink}
              {...onceSeen(() => openLink(page.href).then(() => setOpened(true), reportFailure))}
            >
              Open the page
            </Button>
            {/* A server may go on as soon as it hears this, so it waits until the person has finished on the page. */}
            <Button variant={opened ? "primary" : "plain"} {...onceSeen(() => decide("allow"))}>
              I am done there
            </Button>
          </>
        )}
        <span className="spacer" />
        <Button keys="escape" {...onceSeen(() => decide("deny"))}>
          Decline
        </Button>
      </footer>
    </section>
  );
}

/** The address as a browser reads it, so that the host which is shown is the one that would be opened. */
function pageAt(address: string): URL | undefined {
  const url = parseUrl(address);
  return url?.protocol === "https:" || url?.protocol === "http:" ? url : undefined;
}
