// The parts of the phone's own screens, such as the one for pairing.

import type { ReactNode } from "react";
import icon from "../../../icons/icon.svg";
import "./screens.css";

/** A page of its own, for when the app has nothing to show. */
export function Screen({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="screen">
      <div>
        <img src={icon} alt="Horon" width={44} height={44} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

interface LinkButtonProps {
  href: string;
  variant?: "plain" | "primary" | "ghost";
  children: ReactNode;
}

export function LinkButton({ href, variant = "plain", children }: LinkButtonProps): ReactNode {
  return (
    <a className="button" data-variant={variant} href={href}>
      {children}
    </a>
  );
}
