// Signing in and out at the command line, and what that sends and keeps.

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, type Installation, json, say, startKeyring, until } from "../harness/index.ts";
import { test } from "./stage.ts";

const savedFile = (horon: Installation) => join(horon.home, "remote.json");
const ledger = async (horon: Installation) => (await (await horon.client()).call("egress.list", {})).entries;

test("without a login nothing new leaves or is kept", async ({ horon, endpoint }) => {
  endpoint.script(say("Done."));
  await horon.cli(["run", "Go."]);
  for (const words of [["whoami"], ["remote", "publish"], ["remote", "pair"]]) {
    const { code, stderr } = await horon.cli(words);
    expect([code, stderr]).toEqual([1, expect.stringContaining("Nobody is signed in")]);
  }
  expect((await horon.cli(["logout"])).stdout).toBe("Nobody is signed in.\n");
  expect(await ledger(horon)).toEqual([]);
  expect(horon.exists(savedFile(horon))).toBe(false);
});

test("login keeps its token in an owner-only file, connects to nothing, and logout ends the session", async ({
  horon,
  deployment,
  person,
}) => {
  const { code, stdout } = await deployment.login(horon, person);
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining(`as ${person.email}.\nThe token is in ${savedFile(horon)}`),
  ]);
  expect(statSync(savedFile(horon)).mode & 0o777).toBe(0o600);
  expect((await horon.cli(["whoami"])).stdout).toBe(stdout);
  expect((await horon.cli(["login", deployment.url])).stderr).toContain("Sign out first.");

  const { token } = JSON.parse(horon.read(savedFile(horon))).account.session;
  await deployment.accounts.relayToken(token);
  const sent = await ledger(horon);
  expect(new Set(sent.map(({ purpose, host }) => `${purpose} ${host}`))).toEqual(
    new Set([`account ${new URL(deployment.url).host}`]),
  );
  expect((await horon.cli(["logout"])).stdout).toBe("Signed out.\n");
  await expect(deployment.accounts.relayToken(token)).rejects.toThrow("401");
  expect(horon.exists(savedFile(horon))).toBe(false);
  await expect(horon.spawn("grep", ["-rF", token.slice(0, 20), horon.home]).finished).resolves.toMatchObject({
    code: 1,
  });
});

test("where there is a keychain the token is only there, also for the next daemon", async ({
  horon,
  deployment,
  person,
}) => {
  await startKeyring(horon);
  expect((await deployment.login(horon, person)).stdout).toContain("The token is in the keychain.");
  expect(JSON.parse(horon.read(savedFile(horon))).account.session).toEqual({ in: "keychain" });
  await horon.cli(["stop"]);
  expect((await horon.cli(["whoami"])).stdout).toContain(person.email);
  const search = ["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
  const items = () =>
    execFileSync(
      "dbus-send",
      [...search, "org.freedesktop.Secret.Service.SearchItems", "dict:string:string:service,horon"],
      {
        env: horon.env,
        encoding: "utf8",
      },
    );
  expect(items()).toContain("object path");
  await horon.cli(["logout"]);
  expect(items()).not.toContain("object path");
});

test("a sign-in that is denied says so and keeps nothing", async ({ horon, deployment, person }) => {
  const { code, stderr } = await deployment.login(horon, person, "deny");
  expect([code, stderr]).toEqual([1, expect.stringContaining("The sign-in was denied in the browser.")]);
  expect(horon.exists(savedFile(horon))).toBe(false);
});

test("an address that is no deployment, or an unsafe one, is refused with the cause", async ({
  horon,
  endpoint,
  deployment,
}) => {
  const refusal = async (url: string) => (await horon.cli(["login", url])).stderr;
  expect(await refusal("http://accounts.invalid")).toContain("must be reached over https");
  expect(await refusal("https://me:word@accounts.invalid")).toContain("without a user or a password");
  expect(await refusal("not a url")).toContain("not the address of a deployment");
  expect(await ledger(horon)).toEqual([]);
  expect(await refusal(endpoint.origin)).toContain("is not a Horon deployment");

  const path = "/.well-known/oauth-authorization-server";
  const real = await (await fetch(deployment.url + path)).text();
  endpoint.pages.set(path, json(JSON.parse(real)));
  expect(await refusal(`${endpoint.origin}/dashboard`)).toContain(`it names ${deployment.url} as its own address`);

  const own = JSON.parse(real.replaceAll(deployment.url, endpoint.origin));
  const grant = {
    device_code: "d",
    user_code: "U",
    verification_uri: `${endpoint.origin}/device`,
    expires_in: 60,
    interval: 1,
  };
  endpoint.pages.set(path, json(own));
  endpoint.pages.set(new URL(own.device_authorization_endpoint).pathname, json(grant));
  endpoint.pages.set(new URL(own.token_endpoint).pathname, json({ error: "expired_token" }, 400));
  expect(await refusal(endpoint.origin)).toContain("The code has expired.");
});

test("signing out everywhere takes a computer off the relay, and signing in again brings it back with its pairings", async ({
  horon,
  deployment,
  newDevice,
}) => {
  const owner = await deployment.accounts.signUp();
  const desk = await deployment.publish(horon, owner);
  await (await newDevice(owner)).pair((await desk.call("remote.pair", {})).link);
  await deployment.accounts.signOutEverywhere(owner.session);
  await until("the sign-out", async () => (await desk.call("remote.get", {})).account === null);
  expect((await horon.cli(["remote", "status"])).stdout).toContain(`login ${deployment.url}`);

  await desk.call("account.login", { url: deployment.url });
  expect(await desk.call("account.cancel", {})).toMatchObject({ login: null, devices: [{ name: "phone" }] });
  await deployment.login(horon, await deployment.accounts.signIn(owner));
  await expect.poll(() => desk.call("remote.get", {})).toMatchObject({ online: true, devices: [{ name: "phone" }] });
});

test("a damaged remote.json is named, is left as it is, and stops nothing else", async ({ horon, endpoint }) => {
  horon.write(savedFile(horon), '{"format": 1,');
  expect((await horon.cli(["remote", "status"])).stderr).toContain(`${savedFile(horon)} cannot be used`);
  endpoint.script(say("Done."));
  expect((await horon.cli(["run", "Go."])).stdout).toBe("Done.\n");
  expect(horon.read(savedFile(horon))).toBe('{"format": 1,');
});
