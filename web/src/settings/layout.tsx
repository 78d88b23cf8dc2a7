// What every section is made of: a heading, groups, and rows that pair words with a control.

import type { ReactNode } from "react";
import { useSeveralComputers } from "../state/computers.ts";
import { useComputerInWords } from "../state/connection.ts";

interface Titled {
  title: ReactNode;
  /** A sentence under the title. */
  about?: ReactNode;
  children?: ReactNode;
}

/** Where there are several computers, it names the one that it changes, unless it is `ofWindow`. */
export function Section({ title, about, ofWindow, children }: Titled & { ofWindow?: boolean }): ReactNode {
  const several = useSeveralComputers();
  const computer = useComputerInWords();
  return (
    <div className="settings-section">
      <header>
        <h2>
          {title}
          {several && !ofWindow && <span className="faint"> on {computer}</span>}
        </h2>
        {about && <p>{about}</p>}
      </header>
      {children}
    </div>
  );
}

/** Rows in one frame. `beside` goes at the end of the title's line. */
export function Group({ title, about, beside, children }: Partial<Titled> & { beside?: ReactNode }): ReactNode {
  return (
    <div className="settings-group">
      {title && (
        <header>
          <h3>{title}</h3>
          {beside}
        </header>
      )}
      <div className="settings-rows">{children}</div>
      {about && <p>{about}</p>}
    </div>
  );
}

/** Its children are the controls. `below` takes the row's whole width, for an outcome or a form. */
export function Row({ title, about, below, children }: Titled & { below?: ReactNode }): ReactNode {
  return (
    <div className="settings-row">
      <div className="settings-words">
        <div>{title}</div>
        {about && <p>{about}</p>}
      </div>
      {children && <div className="settings-controls">{children}</div>}
      {below && <div className="settings-below">{below}</div>}
    </div>
  );
}

export function Badge({ children }: { children: ReactNode }): ReactNode {
  return <span className="settings-badge">{children}</span>;
}
