// What the pages with one task are made of: a narrow column, and the fields that they share.

import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import { Field } from "../../../web/src/ui/Field.tsx";
import { PASSWORD_HINT, SHORTEST_PASSWORD } from "./words.ts";

export function Panel({
  title,
  about,
  children,
}: {
  title: string;
  about?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Horon`;
    // When one step replaces another, a screen reader has to hear of it.
    if (document.activeElement === document.body) heading.current?.focus();
  }, [title]);
  return (
    <div className="panel">
      <header>
        <h2 ref={heading} tabIndex={-1}>
          {title}
        </h2>
        {about && <p>{about}</p>}
      </header>
      {children}
    </div>
  );
}

export function MailSent({ onBack, children }: { onBack: () => void; children: ReactNode }): ReactNode {
  return (
    <Panel title="Check your mail" about={children}>
      <Button onClick={onBack}>Change the address, or send again</Button>
    </Panel>
  );
}

/** The address that is being typed. It is kept for the tab, so that the next page has it too. */
export function useEmail(known?: string): [string, (email: string) => void] {
  const [email, setEmail] = useState(known ?? sessionStorage.getItem("email") ?? "");
  useEffect(() => sessionStorage.setItem("email", email), [email]);
  return [email, setEmail];
}

interface Typed {
  value: string;
  onChange: (value: string) => void;
}

export function EmailField({ value, onChange }: Typed): ReactNode {
  return (
    <Field
      label="E-mail address"
      name="email"
      type="email"
      autoComplete="username"
      required
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

export function PasswordField({ value, onChange, isNew }: Typed & { isNew?: boolean }): ReactNode {
  return (
    <Field
      label="Password"
      name="password"
      type="password"
      required
      value={value}
      onChange={({ target }) => onChange(target.value)}
      autoComplete="current-password"
      {...(isNew && { autoComplete: "new-password", minLength: SHORTEST_PASSWORD, hint: PASSWORD_HINT })}
    />
  );
}
