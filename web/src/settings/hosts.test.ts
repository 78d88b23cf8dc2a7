import { expect, test } from "vitest";
import { explainHostRule } from "./hosts.ts";

test.for([
  ["host(pypi.org)", "this host"],
  ["host(pypi.org:*)", "this host"],
  ["host(db.lan:5432)", "port 5432 of this host"],
  ["host(*.example.com)", "its subdomains"],
  ["host([::1]:3000)", "port 3000 of your own computer"],
  ["host(localhost.example.com)", "this host"],
  ["host(a.test, *.b.test:80)", "these hosts"],
  ["host(*:443)", "port 443 of any host"],
  ["host", "any host"],
  ["host(@registries)", "package registries and your mirrors"],
] as const)("%s is explained", ([rule, place]) => {
  expect(explainHostRule(rule)).toBe(`Commands' connections to ${place}`);
});

test("other rules are left to speak for themselves", () => {
  expect(["bash(host a.test)", "fetch(a.test)", "hostile(a)"].map(explainHostRule)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
