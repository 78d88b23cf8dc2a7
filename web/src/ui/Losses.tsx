// All that an action would destroy, by kind.

import type { Loss } from "@horon/sdk";
import type { ReactNode } from "react";
import { revealHidden } from "../text/hidden.ts";
import "./losses.css";

export function Losses({ title, losses }: { title: string; losses: Loss[] }): ReactNode {
  return (
    <section className="losses" aria-label={title}>
      <strong>{title}</strong>
      <ul>
        {losses.map(({ summary, items }) => (
          <li key={summary}>
            <span>{summary}</span>
            {items.length > 0 && (
              // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, also by keys
              <pre tabIndex={0}>{items.map(revealHidden).join("\n")}</pre>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
