// Making an account. The answer is the same whether or not the address has one; the mail tells its owner which.

import { type ReactNode, useState } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import { Field } from "../../../web/src/ui/Field.tsx";
import { Form } from "../../../web/src/ui/Form.tsx";
import { Failure } from "../../../web/src/ui/states.tsx";
import { useTask } from "../../../web/src/ui/useTask.ts";
import { next, onward } from "./address.ts";
import { call } from "./api.ts";
import { EmailField, MailSent, Panel, PasswordField, useEmail } from "./Panel.tsx";
import { Providers } from "./Providers.tsx";

export function SignUp(): ReactNode {
  const [name, setName] = useState("");
  const [email, setEmail] = useEmail();
  const [password, setPassword] = useState("");
  const [sent, setSent] = useState(false);
  const task = useTask();
  const signUp = async () => {
    await call("POST /api/auth/sign-up/email", { name, email, password, callbackURL: next });
    setSent(true);
  };
  if (sent) {
    return (
      <MailSent onBack={() => setSent(false)}>
        A mail is on its way to <strong>{email}</strong>. Open its link within an hour to finish.
      </MailSent>
    );
  }
  return (
    <Panel
      title="Create an account"
      about="It lets your phone and your computers find each other. It holds none of your work."
    >
      <Form onSubmit={() => task.run(signUp)}>
        <Field
          label="Name (optional)"
          name="name"
          autoComplete="name"
          maxLength={100}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <EmailField value={email} onChange={setEmail} />
        <PasswordField isNew value={password} onChange={setPassword} />
        {task.error !== undefined && <Failure error={task.error} />}
        <Button type="submit" variant="primary" disabled={task.busy}>
          Create account
        </Button>
      </Form>
      <div className="other-ways">
        <Providers task={task} />
      </div>
      <footer>
        <a href={onward("/sign-in")}>Sign in instead</a>
      </footer>
    </Panel>
  );
}
