// Lists of what a set-up holds, which can run to hundreds.

import type { LeftOut } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useHome } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { revealHidden } from "../text/hidden.ts";
import { relativeTo, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { withCode } from "../ui/states.tsx";
import { Group, Row } from "./layout.tsx";

export interface Listed {
  name: string;
  /** What follows the name. */
  beside?: ReactNode;
  about?: ReactNode;
  /** The file that it comes from. */
  path?: string | null;
}

interface ListingProps {
  title: string;
  about?: ReactNode;
  items: Listed[];
  /** What stands in for an empty list. Without it, such a list is left out. */
  empty?: string;
}

const SHOWN_AT_FIRST = 6;

export function Listing({ title, about, items, empty }: ListingProps): ReactNode {
  const [all, setAll] = useState(false);
  const shorten = useShortPath();
  if (items.length === 0 && !empty) return null;
  const more = items.length > SHOWN_AT_FIRST && (
    <Button small variant="ghost" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show all ${items.length}`}
    </Button>
  );
  return (
    <Group title={title} about={about} beside={more}>
      {items.length === 0 && <Row title={empty} />}
      {(all ? items : items.slice(0, SHOWN_AT_FIRST)).map(({ name, beside, about, path }, index) => (
        <Row
          // biome-ignore lint/suspicious/noArrayIndexKey: two can read the same, and a row keeps no state
          key={index}
          title={
            <>
              {revealHidden(name)} {beside}
            </>
          }
          about={
            (about || (path && shorten(path) !== name)) && (
              <>
                {about}
                {path && shorten(path) !== name && <span className="settings-path">{revealHidden(shorten(path))}</span>}
              </>
            )
          }
        >
          {path && <EditorButton path={path} title={`Open ${name}`} />}
        </Row>
      ))}
    </Group>
  );
}

export function LeftOutListing({ items }: { items: LeftOut[] }): ReactNode {
  const shorten = useShortPath();
  const listed = items.map(({ path, reason }) => ({ name: shorten(path), about: withCode(reason), path }));
  return <Listing title="Found and left out" items={listed} />;
}

/** Words a path from the open folder on, or else from the home. */
export function useShortPath(): (path: string) => string {
  const home = useHome();
  const folder = useOpenFolder();
  return (path) => withTilde(folder && folder !== home ? relativeTo(folder, path) : path, home);
}
