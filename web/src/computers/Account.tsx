// Signs a computer in to a deployment, and out again. The password is typed in the browser, and never here.

import type { PendingLogin, Remote, Account as SignedIn } from "@horon/sdk";
import { ExternalLink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNative } from "../native/context.ts";
import { Group, Row } from "../settings/layout.tsx";
import { useComputerInWords, useConnection, useHome } from "../state/connection.ts";
import { count, formatWhen } from "../text/format.ts";
import { revealHidden } from "../text/hidden.ts";
import { withTilde } from "../text/paths.ts";
import { hostOf } from "../text/urls.ts";
import { Button, CopyButton } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { Field } from "../ui/Field.tsx";
import { Form } from "../ui/Form.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";

export function Account({ remote }: { remote: Remote }): ReactNode {
  const computer = useComputerInWords();
  const [url, setUrl] = useState("");
  const { account, login, problem } = remote;
  const about = !account && "An account only lets your devices find each other. It holds none of your work.";
  return (
    <Group title={`Account of ${computer}`} about={about}>
      {login && !login.error ? (
        <Approval login={login} />
      ) : account ? (
        <Who account={account} remote={remote} />
      ) : (
        <SignIn url={url} onUrl={setUrl} failure={login?.error ?? problem} />
      )}
    </Group>
  );
}

function SignIn({ url, onUrl, failure }: { url: string; onUrl: (url: string) => void; failure: unknown }): ReactNode {
  const { call } = useConnection();
  const { openLink } = useNative();
  const task = useTask();
  const error = task.error ?? (task.busy ? undefined : failure);
  const signIn = () =>
    task.run(async () => {
      const { login } = await call("account.login", { url: url.trim() });
      if (login) await openLink(login.page).catch(reportFailure);
    });
  return (
    <Form className="settings-form" noValidate onSubmit={() => url.trim() && signIn()}>
      <div className="settings-browse">
        <Field
          label="Address of your Horon deployment"
          placeholder="https://horon.example.com"
          value={url}
          onChange={({ target }) => {
            onUrl(target.value);
            task.clear();
          }}
        />
        <Button variant="primary" type="submit" disabled={!url.trim()}>
          {task.busy && <Spinner />}
          Sign in
        </Button>
      </div>
      {Boolean(error) && <Failure title="You are not signed in" error={error} />}
    </Form>
  );
}

function Approval({ login: { code, page, expires } }: { login: PendingLogin }): ReactNode {
  const { call } = useConnection();
  const { openLink } = useNative();
  return (
    <div className="login" role="status">
      <p>Approve the sign-in at {hostOf(page)}, if that page shows this code:</p>
      <p className="login-code">
        <strong className="mono">{revealHidden(code)}</strong>
        <CopyButton text={code} label="Copy the code" />
      </p>
      <p className="faint">Waiting for your approval, until {formatWhen(expires)}.</p>
      <div>
        <Button icon={ExternalLink} onClick={() => openLink(page).catch(reportFailure)}>
          Open the page
        </Button>
        <Button onClick={() => call("account.cancel", {}).catch(reportFailure)}>Cancel</Button>
      </div>
    </div>
  );
}

function Who({ account: { email, url, token_file }, remote }: { account: SignedIn; remote: Remote }): ReactNode {
  const { call } = useConnection();
  const computer = useComputerInWords();
  const home = useHome();
  const [leaving, setLeaving] = useState(false);
  const kept = token_file ? `${withTilde(token_file, home)}, which only you can read` : "the system's keychain";
  const { published, devices, computers } = remote;
  const ends = [
    published && "Publishing ends.",
    devices.length > 0 && `${count(devices.length, "paired device")} must pair again to reach it.`,
    computers.length > 0 && `It forgets ${count(computers.length, "computer")} that it has paired with.`,
  ].filter(Boolean);
  const signOut = async () => {
    const { problem } = await call("account.logout", {});
    if (problem) reportFailure(`The token is gone from ${computer}, but ${hostOf(url)} could not be told. ${problem}`);
  };
  return (
    <Row title={revealHidden(email)} about={`Signed in at ${hostOf(url)}. The token is kept in ${kept}.`}>
      <Button small onClick={() => setLeaving(true)}>
        Sign out…
      </Button>
      {leaving && (
        <Confirm
          title="Sign out?"
          action="Sign out"
          failureTitle="You are still signed in"
          danger
          onConfirm={signOut}
          onClose={() => setLeaving(false)}
        >
          <p>
            The token is removed from {computer}. {ends.join(" ")}
          </p>
          <p>Your sessions stay, and so do computers that you reach by SSH.</p>
        </Confirm>
      )}
    </Row>
  );
}
