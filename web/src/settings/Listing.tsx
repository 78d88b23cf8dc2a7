// Lists of what a set-up holds, which can run to hundreds.

import type { LeftOut } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { useHome } from "../state/connection.ts";
import { useOpenFolder } from "../state/sessions.ts";
import { count } from "../text/format.ts";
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
  below?: ReactNode;
  /** The file that it comes from. */
  path?: string | null;
  /** For a file that the name or the list's own words give already. */
  pathUnsaid?: boolean;
}

interface ListingProps {
  title: string;
  about?: ReactNode;
  items: Listed[];
  /** What stands in for an empty list. Without it, such a list is left out. */
  empty?: string;
}

const SHOWN_AT_FIRST = 6;
/** This many files that are left out for one reason share a row. */
const GROUPED_FROM = 3;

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
      {(all ? items : items.slice(0, SHOWN_AT_FIRST)).map(({ name, beside, about, below, path, pathUnsaid }, index) => (
        <Row
          // biome-ignore lint/suspicious/noArrayIndexKey: two can read the same, and a row has no id
          key={index}
          below={below}
          title={
            <>
              {revealHidden(name)} {beside}
            </>
          }
          about={
            (about || !pathUnsaid) && (
              <>
                {about}
                {path && !pathUnsaid && <span className="settings-path">{revealHidden(shorten(path))}</span>}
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
  const listed = [...new Set(items.map(({ reason }) => reason))].flatMap((reason): Listed[] => {
    const paths = items.filter((item) => item.reason === reason).map(({ path }) => path);
    const about = withCode(revealHidden(reason));
    if (paths.length < GROUPED_FROM)
      return paths.map((path) => ({ name: shorten(path), about, path, pathUnsaid: true }));
    const files = (
      <details key={reason} className="settings-files">
        <summary>Show them</summary>
        {revealHidden(paths.map(shorten).join("\n"))}
      </details>
    );
    return [{ name: count(paths.length, "file"), about, below: files }];
  });
  return <Listing title="Found and left out" items={listed} />;
}

/** Words a path from the open folder on, or else from the home. */
export function useShortPath(): (path: string) => string {
  const home = useHome();
  const folder = useOpenFolder();
  return (path) => withTilde(folder && folder !== home ? relativeTo(folder, path) : path, home);
}
