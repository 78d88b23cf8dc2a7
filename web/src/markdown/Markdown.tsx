// Draws a model's Markdown. The text is hostile: it only ever becomes text nodes in elements chosen here. HTML shows as
// written, images are never fetched, and a link has no `href`, so nothing can navigate the window.

import { ImageOff, Square, SquareCheck } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { parseEntities } from "parse-entities";
import { createElement, Fragment, memo, type ReactNode, useMemo, useRef } from "react";
import { Code } from "../code/Code.tsx";
import { FileLink, withFileLinks } from "../files/FileLink.tsx";
import { referenceInCode, referenceInLink } from "../files/references.ts";
import { useNative } from "../native/context.ts";
import { safeAddress } from "../text/urls.ts";
import { CopyButton } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { parseMore, parseWhole, UNPARSED } from "./blocks.ts";
import { TextLink } from "./TextLink.tsx";
import "./markdown.css";

const BLOCKS_IN_GROUP = 24;

export const Markdown = memo(function Markdown({ text, growing }: { text: string; growing?: boolean }): ReactNode {
  const parsed = useRef(UNPARSED);
  const { blocks } = useMemo(() => {
    parsed.current = (growing ? parseMore : parseWhole)(parsed.current, text);
    return parsed.current;
  }, [text, growing]);
  // Groups spare both React and the layout a walk over every earlier block.
  const groups: ReactNode[] = [];
  for (let start = 0; start < blocks.length; start += BLOCKS_IN_GROUP) {
    const open = growing === true && start + BLOCKS_IN_GROUP >= blocks.length;
    groups.push(<Group key={start} blocks={blocks.slice(start, start + BLOCKS_IN_GROUP)} growing={open} />);
  }
  return <div className="markdown">{groups}</div>;
});

const Group = memo(
  function Group({ blocks, growing }: { blocks: MarkedToken[]; growing: boolean }): ReactNode {
    return <div>{drawBlocks(blocks, growing)}</div>;
  },
  (a, b) =>
    a.growing === b.growing &&
    a.blocks.length === b.blocks.length &&
    a.blocks.every((block, i) => block === b.blocks[i]),
);

const Block = memo(
  function Block({ token, growing }: { token: MarkedToken; growing: boolean }): ReactNode {
    return draw(token, growing);
  },
  (a, b) => a.growing === b.growing && (a.token === b.token || drawnAlike(a.token, b.token)),
);

/** The same source is drawn the same, unless it may refer to a link that has been defined since. */
function drawnAlike(a: MarkedToken, b: MarkedToken): boolean {
  return a.type === b.type && a.raw === b.raw && (a.type === "code" || !a.raw.includes("]"));
}

function drawBlocks(tokens: Token[], growing: boolean): ReactNode {
  return each(tokens, (token, index) => (
    <Block token={token as MarkedToken} growing={growing && index === tokens.length - 1} />
  ));
}

/** With `plain`, no path becomes a link: the words are inside another link, or a path may be only half written. */
function drawInline(tokens: Token[], plain: boolean): ReactNode {
  return each(tokens, (token) => draw(token as MarkedToken, plain));
}

/** Tokens have no identity but their place. */
function each<Item>(items: Item[], drawItem: (item: Item, index: number) => ReactNode): ReactNode {
  return items.map((item, index) => createElement(Fragment, { key: index }, drawItem(item, index)));
}

function draw(token: MarkedToken, growing: boolean): ReactNode {
  switch (token.type) {
    case "paragraph":
      return <p>{drawInline(token.tokens, growing)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, drawInline(token.tokens, growing));
    case "code":
      return <CodeBlock token={token} growing={growing} />;
    case "blockquote":
      return <blockquote>{drawBlocks(token.tokens, growing)}</blockquote>;
    case "list": {
      const items = drawBlocks(token.items, growing);
      return token.ordered ? <ol start={token.start === "" ? 1 : token.start}>{items}</ol> : <ul>{items}</ul>;
    }
    case "list_item":
      return <li className={token.task ? "task" : undefined}>{drawBlocks(token.tokens, growing)}</li>;
    case "checkbox":
      return token.checked ? <SquareCheck aria-label="Done" /> : <Square aria-label="To do" />;
    case "table":
      return <Table token={token} growing={growing} />;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, drawInline(token.tokens, growing));
    case "codespan": {
      const code = <code>{token.text}</code>;
      const reference = growing ? undefined : referenceInCode(token.text);
      return reference ? <FileLink to={reference}>{code}</FileLink> : code;
    }
    case "link":
      return (
        <Link token={token} plain={growing}>
          {token.autolink ? token.text : drawInline(token.tokens, true)}
        </Link>
      );
    case "image":
      return (
        <Link token={token} plain={growing}>
          <ImageOff aria-label="Image, not loaded" /> {token.text || "image"}
        </Link>
      );
    case "text": {
      if (token.tokens) return drawInline(token.tokens, growing);
      const text = token.text.includes("&") ? parseEntities(token.text, { nonTerminated: false }) : token.text;
      return growing ? text : withFileLinks(text);
    }
    case "escape":
      return token.text;
    case "html":
      if (/^<br\s*\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p>{token.raw.trim()}</p> : token.raw;
    default:
      return null;
  }
}

function CodeBlock({ token, growing }: { token: Tokens.Code; growing: boolean }): ReactNode {
  const language = token.lang?.split(/[\s,]/)[0] ?? "";
  return (
    <div className="card">
      <div className="card-bar">
        <span className="truncate spacer">{language}</span>
        <CopyButton text={token.text} label="Copy the code" />
      </div>
      <Code code={token.text} language={language} growing={growing} />
    </div>
  );
}

function Table({ token, growing }: { token: Tokens.Table; growing: boolean }): ReactNode {
  const cells = (row: Tokens.TableCell[]) =>
    each(row, ({ header, align, tokens }) =>
      createElement(header ? "th" : "td", { style: { textAlign: align ?? "start" } }, drawInline(tokens, growing)),
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells(token.header)}</tr>
        </thead>
        <tbody>
          {each(token.rows, (row) => (
            <tr>{cells(row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Link(props: { token: Tokens.Link | Tokens.Image; plain: boolean; children: ReactNode }): ReactNode {
  const { token, plain, children } = props;
  const { openLink } = useNative();
  const address = safeAddress(token.href);
  if (address) {
    return (
      <TextLink title={address} open={() => openLink(address).catch(reportFailure)}>
        {children}
      </TextLink>
    );
  }
  const reference = plain ? undefined : referenceInLink(token.href, token.text);
  if (!reference) return <span title={token.href}>{children}</span>;
  return (
    <FileLink to={reference} title={token.href}>
      {children}
    </FileLink>
  );
}
