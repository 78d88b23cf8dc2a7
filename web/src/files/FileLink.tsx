// Words that open a file in the Files pane. They look like a link only once the file is known to exist.

import type { ReactNode } from "react";
import { TextLink } from "../markdown/TextLink.tsx";
import { useLocated } from "./locator.ts";
import { openFile } from "./open.ts";
import { type Reference, referencesInProse } from "./references.ts";

/** A text that names more files than this is a listing, and the rest stay plain. */
const MOST_IN_TEXT = 300;

interface FileLinkProps {
  to: Reference;
  /** The tooltip for as long as it is no link. */
  title?: string;
  children: ReactNode;
}

export function FileLink({ to: { path, line, end }, title, children }: FileLinkProps): ReactNode {
  const file = useLocated(path);
  if (file === null) return title ? <span title={title}>{children}</span> : children;
  return (
    <TextLink title={line ? `${file}:${line}` : file} open={() => openFile(file, line, end)}>
      {children}
    </TextLink>
  );
}

/** The text, with a link for each file that it names. */
export function withFileLinks(text: string): ReactNode {
  const references = referencesInProse(text).slice(0, MOST_IN_TEXT);
  if (references.length === 0) return text;
  const parts = references.flatMap((reference, index) => [
    text.slice(references[index - 1]?.to ?? 0, reference.from),
    <FileLink key={reference.from} to={reference}>
      {text.slice(reference.from, reference.to)}
    </FileLink>,
  ]);
  return [...parts, text.slice(references.at(-1)?.to)];
}
