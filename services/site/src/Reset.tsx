// Resetting a password: asking for the link, and choosing the password once it has been opened.

import { type ReactNode, useState } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import { Form } from "../../../web/src/ui/Form.tsx";
import { Failure } from "../../../web/src/ui/states.tsx";
import { useTask } from "../../../web/src/ui/useTask.ts";
import { next, onward, token } from "./address.ts";
import { call, leave } from "./api.ts";
import { EmailField, MailSent, Panel, PasswordField, useEmail } from "./Panel.tsx";

export function Reset(): ReactNode {
  return token ? <ChoosePassword /> : <AskForLink />;
}

function AskForLink(): ReactNode {
  const [email, setEmail] = useEmail();
  const [sent, setSent] = useState(false);
  const { busy, error, run } = useTask();
  const ask = () =>
    call("POST /api/auth/request-password-reset", { email, redirectTo: next }).then(() => setSent(true));
  if (sent) {
    return (
      <MailSent onBack={() => setSent(false)}>
        If <strong>{email}</strong> has an account, a link is on its way there. It works once, within an hour.
      </MailSent>
    );
  }
  return (
    <Panel title="Reset your password" about="You get a link by mail, with which you choose a new one.">
      <Form onSubmit={() => run(ask)}>
        <EmailField value={email} onChange={setEmail} />
        {error !== undefined && <Failure error={error} />}
        <Button type="submit" variant="primary" disabled={busy}>
          Send the link
        </Button>
      </Form>
      <footer>
        <a href={onward("/sign-in")}>Back to signing in</a>
      </footer>
    </Panel>
  );
}

function ChoosePassword(): ReactNode {
  const [newPassword, setNewPassword] = useState("");
  const { busy, error, run } = useTask();
  const save = async () => {
    await call("POST /api/auth/reset-password", { token, newPassword });
    await leave(onward("/sign-in", { done: "reset" }));
  };
  return (
    <Panel
      title="Choose a new password"
      about="This signs you out everywhere, also on your computers. It removes your passkeys and unlinks your providers too, in case someone else added one."
    >
      <Form onSubmit={() => run(save)}>
        <PasswordField isNew value={newPassword} onChange={setNewPassword} />
        {error !== undefined && <Failure error={error} />}
        <Button type="submit" variant="primary" disabled={busy}>
          Save the password
        </Button>
      </Form>
      <footer>
        <a href={onward("/reset")}>Ask for a new link</a>
      </footer>
    </Panel>
  );
}
