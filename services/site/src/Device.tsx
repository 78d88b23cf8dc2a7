// Approving the code that `horon login` shows. A link can fill the code in, but only a click approves it.

import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import { Field } from "../../../web/src/ui/Field.tsx";
import { Form } from "../../../web/src/ui/Form.tsx";
import { Failure } from "../../../web/src/ui/states.tsx";
import { useTask } from "../../../web/src/ui/useTask.ts";
import { query } from "./address.ts";
import { call, codeOf, useAccount } from "./api.ts";
import { Panel } from "./Panel.tsx";

type Choice = "approve" | "deny";

const START_AGAIN = "Run `horon login` again for a new one.";

export function Device(): ReactNode {
  const account = useAccount();
  const [code, setCode] = useState<string>();
  const [choice, setChoice] = useState<Choice>();
  if (!account.data) return account.error && <Failure error={account.error} onRetry={account.refetch} />;
  if (!code) return <EnterCode onFound={setCode} />;
  if (!choice) return <Decide code={code} email={account.data.email} onDecided={setChoice} />;
  return (
    <Panel
      title={choice === "approve" ? "Approved" : "Denied"}
      about={
        choice === "approve"
          ? "Your computer signs in within a few seconds. You can close this page."
          : "The code no longer works, and nothing was signed in."
      }
    >
      <footer>
        <a href="/">Go to your account</a>
      </footer>
    </Panel>
  );
}

function EnterCode({ onFound }: { onFound: (code: string) => void }): ReactNode {
  const [typed, setTyped] = useState(query.get("user_code") ?? "");
  const { busy, error, run } = useTask();
  const submit = () => run(() => lookUp(typed).then(onFound));
  const followLink = useEffectEvent(() => typed && submit());
  useEffect(() => void followLink(), []);
  return (
    <Panel title="Sign in a computer" about="Enter the code that Horon shows there.">
      <Form onSubmit={submit}>
        <Field
          label="Code"
          className="code-input"
          placeholder="XXXX-XXXX"
          autoCapitalize="characters"
          required
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        {error !== undefined && <Failure error={error} />}
        <Button type="submit" variant="primary" disabled={busy}>
          Continue
        </Button>
      </Form>
    </Panel>
  );
}

function Decide(props: { code: string; email: string; onDecided: (choice: Choice) => void }): ReactNode {
  const { code, email, onDecided } = props;
  const { busy, error, run } = useTask();
  const decide = (choice: Choice) =>
    run(() => call(`POST /api/auth/device/${choice}`, { userCode: code }).then(() => onDecided(choice), explain));
  return (
    <Panel
      title="Is this your computer's code?"
      about={
        <>
          Whatever shows this code will be signed in as <strong>{email}</strong>.
        </>
      }
    >
      <p className="user-code">{code}</p>
      <p className="faint">
        Approve only a sign-in that you started just now. If someone sent you this code or link, deny it.
      </p>
      {error !== undefined && <Failure error={error} />}
      <div className="choices">
        <Button disabled={busy} onClick={() => decide("deny")}>
          Deny
        </Button>
        <Button variant="primary" disabled={busy} onClick={() => decide("approve")}>
          Approve
        </Button>
      </div>
    </Panel>
  );
}

/** Gives the code as the computer shows it. The first account that looks a code up is the only one that can decide on it. */
async function lookUp(typed: string): Promise<string> {
  const code = typed.toUpperCase().replace(/[^A-Z0-9]/g, "");
  const route = `GET /api/auth/device?user_code=${code}`;
  const { status, client_id } = await call<{ status: string; client_id?: string }>(route).catch(explain);
  if (status !== "pending") throw new Error(`This code was already used. ${START_AGAIN}`);
  if (!client_id) throw new Error(`Another account has opened this code. ${START_AGAIN}`);
  return code.replace(/^.{4}/, "$&-");
}

function explain(error: unknown): never {
  if (codeOf(error) === "expired_token") throw new Error(`This code has expired. ${START_AGAIN}`);
  if (codeOf(error) === "invalid_request")
    throw new Error("No sign-in is waiting with this code. Check it, or run `horon login` again.");
  throw error;
}
