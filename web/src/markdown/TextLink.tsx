import type { ReactNode, SyntheticEvent } from "react";

/** A link without an `href`: an anchor's menu, middle click and drag could load its address in this window. */
export function TextLink(props: { title: string; open: () => void; children: ReactNode }): ReactNode {
  const { title, children } = props;
  const open = (event: SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    props.open();
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: see above
    <span role="link" tabIndex={0} title={title} onClick={open} onKeyDown={(e) => e.key === "Enter" && open(e)}>
      {children}
    </span>
  );
}
