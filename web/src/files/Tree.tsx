// The session's folders as a windowed tree. Each folder is listed when it is unfolded.

import { useQueries } from "@tanstack/react-query";
import { ChevronRight, File, FileQuestion, FileSymlink } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from "react";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { type Answer, useConnection } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { foldersOnShow, nodesOf, type TreeNode } from "./nodes.ts";
import { changeBrowsing, openFile, useBrowsing } from "./open.ts";

/** Letters that follow each other within this time spell one name. */
const TYPING_MS = 700;
const PAGE_ROWS = 20;

const answersOf = (results: { data: unknown }[]) => results.map(({ data }) => data as Answer<"files.list"> | undefined);

export function Tree({ session, roots }: { session: string; roots: string[] }): ReactNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<VirtualizerHandle>(null);
  const { folders, file } = useBrowsing();
  const shown = useMemo(() => foldersOnShow(roots, folders), [roots, folders]);
  const queries = shown.map((path) => ({ queryKey: ["files.list", { session, path }] }));
  const answers = useQueries({ queries, combine: answersOf }, useConnection().queries);
  const nodes = useMemo(
    () => nodesOf(roots, folders, new Map(shown.map((path, index) => [path, answers[index]]))),
    [roots, folders, shown, answers],
  );
  const [activeId, setActiveId] = useState<string>();
  const active = useMemo(
    () =>
      Math.max(
        nodes.findIndex((node) => node.id === activeId),
        0,
      ),
    [nodes, activeId],
  );

  const goTo = (index: number) => {
    const within = Math.max(0, Math.min(index, nodes.length - 1));
    setActiveId(nodes[within]?.id);
    list.current?.scrollToIndex(within, { align: "nearest" });
  };
  const revealed = useRef<unknown>(null);
  useEffect(() => {
    if (!file || revealed.current === file) return;
    const index = nodes[active]?.path === file.path ? active : nodes.findIndex(({ path }) => path === file.path);
    if (index < 0) return;
    revealed.current = file;
    goTo(index);
  });

  const fold = ({ path }: TreeNode, unfolded: boolean) =>
    changeBrowsing(({ folders }) => ({ folders: { ...folders, [path]: unfolded } }));
  const choose = (node: TreeNode) => {
    setActiveId(node.id);
    if (node.unfolded !== undefined) fold(node, !node.unfolded);
    else if (node.entry) openFile(node.path);
  };

  const typed = useRef({ text: "", at: 0 });
  const seek = ({ key, timeStamp }: KeyboardEvent) => {
    const text = (timeStamp - typed.current.at < TYPING_MS ? typed.current.text : "") + key.toLowerCase();
    typed.current = { text, at: timeStamp };
    const fits = ({ name, entry }: TreeNode) => entry !== undefined && name.toLowerCase().startsWith(text);
    const from = active + (text.length === 1 ? 1 : 0);
    const later = nodes.findIndex((node, index) => index >= from && fits(node));
    const index = later < 0 ? nodes.findIndex(fits) : later;
    if (index >= 0) goTo(index);
  };
  const press = (event: KeyboardEvent) => {
    const node = nodes[active];
    if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
    const parent = () => nodes.findLastIndex(({ level }, index) => index < active && level < node.level);
    const acts: Record<string, () => unknown> = {
      ArrowDown: () => goTo(active + 1),
      ArrowUp: () => goTo(active - 1),
      PageDown: () => goTo(active + PAGE_ROWS),
      PageUp: () => goTo(active - PAGE_ROWS),
      Home: () => goTo(0),
      End: () => goTo(nodes.length - 1),
      ArrowRight: () => (node.unfolded ? goTo(active + 1) : node.unfolded === false && fold(node, true)),
      ArrowLeft: () => (node.unfolded ? fold(node, false) : node.level > 1 && goTo(parent())),
      Enter: () => choose(node),
      " ": () => choose(node),
    };
    const act = acts[event.key] ?? (event.key.length === 1 ? () => seek(event) : undefined);
    if (!act) return;
    event.preventDefault();
    act();
  };

  return (
    <div
      ref={scroller}
      className="files-list"
      role="tree"
      aria-label="Files"
      aria-busy={answers.includes(undefined)}
      aria-activedescendant={nodes.length > 0 ? `${id}-${active}` : undefined}
      tabIndex={0}
      onKeyDown={press}
    >
      <Virtualizer ref={list} scrollRef={scroller} data={nodes} keepMounted={nodes.length > 0 ? [active] : []}>
        {(node, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the tree holds the focus and takes the keys
          <div
            key={node.id}
            id={`${id}-${index}`}
            className="files-row"
            role="treeitem"
            aria-level={node.level}
            aria-posinset={node.position}
            aria-setsize={node.siblings}
            aria-expanded={node.unfolded}
            aria-selected={node.entry !== undefined && node.path === file?.path}
            aria-disabled={!node.entry}
            data-active={index === active}
            data-dimmed={node.entry?.ignored ?? true}
            title={node.entry && revealHidden(node.path) + (node.entry.ignored ? " (ignored by git)" : "")}
            style={{ paddingLeft: node.level * 14 - 6 }}
            onClick={({ detail }) => detail < 2 && choose(node)}
          >
            <NodeIcon node={node} />
            <span className={node.entry && "truncate"}>{revealHidden(node.name)}</span>
          </div>
        )}
      </Virtualizer>
    </div>
  );
}

function NodeIcon({ node: { entry } }: { node: TreeNode }): ReactNode {
  if (!entry) return null;
  if (entry.kind === "folder") return <ChevronRight className="chevron" />;
  if (entry.link) return <FileSymlink aria-label="Link" />;
  return entry.kind === "file" ? <File /> : <FileQuestion />;
}
