// Signing in by password, passkey or provider. With a mail's token, the password also confirms the address.

import { KeyRound } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { claimsOf } from "../../../web/src/relay/token.ts";
import { Button } from "../../../web/src/ui/Button.tsx";
import { Form } from "../../../web/src/ui/Form.tsx";
import { Failure } from "../../../web/src/ui/states.tsx";
import { useTask } from "../../../web/src/ui/useTask.ts";
import { next, onward, query, token } from "./address.ts";
import { call, codeOf, leave } from "./api.ts";
import { EmailField, Panel, PasswordField, useEmail } from "./Panel.tsx";
import { Providers } from "./Providers.tsx";
import { signInWithPasskey } from "./passkeys.ts";
import { providerFailure } from "./words.ts";

const OUTCOMES = new Map([
  [
    "reset",
    "Your password is changed, and you are signed out everywhere. Any passkeys and linked providers are removed: add yours again once you are signed in.",
  ],
  ["signed-out", "You are signed out everywhere."],
  ["deleted", "Your account is deleted."],
]);
const RELAY_PENDING =
  "The relay could not be reached, and will be told as soon as it can. Until then, and for 15 minutes at most, your devices can still use it.";
const STALE_LINK =
  "The password is wrong, or the link has expired or is for another address. If it was the link, a new one is on its way to you.";

export function SignIn(): ReactNode {
  const [email, setEmail] = useEmail(addressOfToken());
  const [password, setPassword] = useState("");
  const [tried, setTried] = useState(false);
  const task = useTask();
  useEffect(skipIfSignedIn, []);
  const enter = (way: () => Promise<unknown>) => {
    setTried(true);
    task.run(() => way().then(() => leave(next)));
  };
  const withPassword = () => call("POST /api/auth/sign-in/email", { email, password, token, callbackURL: next });

  const refusal = tried ? null : query.get("error");
  const stale = token && codeOf(task.error) === "INVALID_EMAIL_OR_PASSWORD";
  const error = stale ? STALE_LINK : (task.error ?? (refusal && providerFailure(refusal)));
  const outcome = OUTCOMES.get(query.get("done") ?? "");
  return (
    <Panel
      title={token ? "Confirm your address" : "Sign in"}
      about={token ? "Sign in with the password that you chose, and your account is ready." : undefined}
    >
      {outcome && (
        <p className="outcome" role="status">
          {outcome} {query.has("pending") && RELAY_PENDING}
        </p>
      )}
      <Form onSubmit={() => enter(withPassword)}>
        <EmailField value={email} onChange={setEmail} />
        <PasswordField value={password} onChange={setPassword} />
        {Boolean(error) && <Failure error={error} />}
        <Button type="submit" variant="primary" disabled={task.busy}>
          Sign in
        </Button>
      </Form>
      {!token && (
        <div className="other-ways">
          <Button icon={KeyRound} disabled={task.busy} onClick={() => enter(signInWithPasskey)}>
            Use a passkey
          </Button>
          <Providers task={task} />
        </div>
      )}
      <footer>
        <a href={onward("/sign-up")}>Create an account</a>
        <a href={onward("/reset")}>Forgot your password?</a>
      </footer>
    </Panel>
  );
}

/** Anything else in the address, such as `switch`, is a reason to stay. */
function skipIfSignedIn(): void {
  if (token || [...query.keys()].some((name) => name !== "next")) return;
  call("GET /oauth/userinfo").then(
    () => leave(next),
    // The form is already there for whoever is not signed in.
    () => {},
  );
}

/** The token is a JWT that names the address. Only the server checks it. */
function addressOfToken(): string | undefined {
  try {
    return token ? String(claimsOf<{ email?: unknown }>(token).email ?? "") : undefined;
  } catch {
    return undefined;
  }
}
