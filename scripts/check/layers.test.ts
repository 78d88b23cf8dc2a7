import { expect, test } from "vitest";
import { misplaced } from "./layers.js";

test("downward imports pass, and so do a file's own tests and what its comments say", () => {
  const sources = {
    "main.rs": "mod host;",
    "engine/turn/mod.rs": "use super::session::Session;\nuse crate::io::{files, secrets::Masker};",
    "engine/session.rs": "// It knows no crate::host::wire.\n#[cfg(test)]\nmod tests {\n    use super::turn;\n}",
  };
  expect(misplaced(sources)).toEqual([]);
});

test.for([
  "use crate::engine::session::Session;",
  "use crate::{io::files, engine::{session::Session as Live, turn}};",
  "fn run(session: &crate::engine::session::Session) {}",
  "use super::super::engine::session;",
])("an upward import is found however it is written: %s", (line) => {
  expect(misplaced({ "tools/read.rs": line })).toEqual([
    "tools/read.rs must not import from engine, which is above tools.",
  ]);
});

test("a circle among the modules of one layer is found", () => {
  const sources = {
    "io/files/save.rs": "use crate::io::process::Group;",
    "io/process/mod.rs": "use super::{secrets, Result};",
    "io/secrets.rs": "fn read() { super::files::load() }",
  };
  expect(misplaced(sources)).toEqual(["These modules import each other: io::files, io::process, io::secrets."]);
});

test("a module must be in a layer", () => {
  expect(misplaced({ "extra.rs": "" })).toEqual(["extra.rs is in no layer. See docs/architecture.md."]);
});
