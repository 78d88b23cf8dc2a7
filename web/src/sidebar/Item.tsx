import type { ComponentProps, ReactNode } from "react";

/** A row of the sidebar's list, at which the arrow keys stop. */
export function Item({ className, ...button }: ComponentProps<"button">): ReactNode {
  return <button type="button" className={`sidebar-item ${className}`} data-stop {...button} />;
}
