// A day's work in the default mode with each everyday tool, on a project that the person has installed beforehand:
// test, add a dependency, commit, and try a dev server. The only question is the one for the registry.

import { join } from "node:path";
import { expect, REPOSITORY } from "../harness/index.ts";
import type { Files, Registry } from "./toolchains-registry.ts";
import { test } from "./toolchains-stage.ts";

/** A project that has the package `first`, and gains `second`. Its test prints the names of those that it uses. */
interface Project {
  /** Publishes the packages, and gives the project's files. */
  prepare(registry: Registry): Files;
  install: string;
  test: string;
  add: string;
  /** Prints what `test` does into a page, and its port into the file `port`. */
  serve?: string;
  /** What the model is told besides what `add` prints. */
  note?: RegExp;
  /** What a hook prints during a commit. */
  hook?: RegExp;
  /** What the person runs afterwards, before their own test. */
  afterwards?: string;
}

const NODE_FILES = {
  "package.json": '{ "name": "app", "scripts": { "test": "node -p \\"require(\'./app\')\\"", "dev": "node server" } }',
  "app.js": 'module.exports = require("first");\n',
  "server.js": `const server = require("http").createServer((_, out) => out.end(require("./app")));
    server.listen(0, "localhost", () => require("fs").writeFileSync("port", \`\${server.address().port}\`));`,
};
const USE_IN_NODE = `echo 'module.exports += " " + require("second");' >> app.js`;

const PYTHON_FILES = {
  "app.py": "import first\nprint(first.NAME, end=' ')\n",
  "server.py": `import http.server, pathlib, subprocess, sys
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + subprocess.check_output([sys.executable, "app.py"]))
server = http.server.HTTPServer(("localhost", 0), Page)
pathlib.Path("port").write_text(str(server.server_port))
server.serve_forever()`,
};
const USE_IN_PYTHON = "echo 'import second; print(second.NAME)' >> app.py";
const PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["first"]\n';

const CRATE_FILES = {
  "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nfirst = "1"\n',
  "src/names.rs": "[first::NAME]",
  "src/main.rs": `use std::io::{Read, Write};
    fn main() {
        let server = std::net::TcpListener::bind("localhost:0").unwrap();
        std::fs::write("port", server.local_addr().unwrap().port().to_string()).unwrap();
        for mut stream in server.incoming().flatten() {
            stream.read(&mut [0; 4096]).unwrap();
            write!(stream, "HTTP/1.0 200 OK\\r\\n\\r\\n{}", include!("names.rs").join(" ")).unwrap();
        }
    }
    #[test]
    fn names() { println!("{}", include!("names.rs").join(" ")) }`,
};

/** A hook's package, which builds itself so that pip needs no build tool from the registry. */
const HOOK_FILES = {
  ".pre-commit-hooks.yaml": "- { id: app, name: app, language: python, entry: python app.py, pass_filenames: false }",
  "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "build"\nbackend-path = ["."]\n',
  "build.py": `import zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/hook-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("hook-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: hook\\nVersion: 1\\n")
        wheel.writestr("hook-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("hook-1.dist-info/RECORD", "")
    return "hook-1-py3-none-any.whl"`,
};

function published(registry: Registry, kind: "npm" | "wheel" | "crate", files: Files): Files {
  for (const name of ["first", "second"]) registry[kind](name);
  return files;
}

const PROJECTS: Record<string, Project> = {
  "npm and husky": {
    prepare: (registry) => {
      registry.npmFrom(join(REPOSITORY, "node_modules/husky"));
      return published(registry, "npm", NODE_FILES);
    },
    install: "npm install first husky && npx husky init",
    test: "npm test",
    // Without a name, it has husky write its hooks again.
    add: `npm install second && npm install && ${USE_IN_NODE}`,
    serve: "npm run dev",
    hook: /first second/,
    afterwards: "npm ci",
  },
  pnpm: {
    prepare: (registry) => published(registry, "npm", NODE_FILES),
    install: "pnpm add first",
    test: "pnpm test",
    add: `pnpm add second && ${USE_IN_NODE}`,
    serve: "pnpm dev",
    // It refuses if `node_modules` was filled from another store than the person's.
    afterwards: "pnpm add first",
  },
  "make and pip": {
    prepare: (registry) =>
      published(registry, "wheel", {
        ...PYTHON_FILES,
        "requirements.txt": "first\n",
        Makefile: [
          "test: .venv/done\n\t.venv/bin/python app.py",
          "serve: .venv/done\n\t.venv/bin/python server.py",
          ".venv/done: requirements.txt\n\t. .venv/bin/activate && pip install -r $< && touch $@",
        ].join("\n"),
      }),
    install: "python3 -m venv .venv && make",
    test: "make test",
    add: `echo second >> requirements.txt && make .venv/done && ${USE_IN_PYTHON}`,
    serve: "make serve",
  },
  uv: {
    prepare: (registry) => published(registry, "wheel", { ...PYTHON_FILES, "pyproject.toml": PYPROJECT }),
    // The second leaves a folder that `uvx` must be able to write.
    install: "uv sync && uvx --with first python -V",
    test: "uv run app.py && uvx --quiet --offline --with first python -c 'import first'",
    add: `uv add second && ${USE_IN_PYTHON}`,
    serve: "uv run server.py",
    afterwards: "uv sync --locked --offline",
  },
  Poetry: {
    prepare: (registry) => {
      const poetry = `[tool.poetry]\npackage-mode = false\nsource = [{ name = "own", url = "${registry.origin}/simple" }]`;
      return published(registry, "wheel", { ...PYTHON_FILES, "pyproject.toml": `${PYPROJECT}${poetry}\n` });
    },
    install: "poetry install",
    test: "poetry run python app.py",
    add: `poetry add second && ${USE_IN_PYTHON}`,
    serve: "poetry run python server.py",
    note: /virtualenvs\/app-\S+ has changed for this project's sandbox alone.*/,
    afterwards: "poetry install",
  },
  Cargo: {
    prepare: (registry) => published(registry, "crate", CRATE_FILES),
    install: "cargo test",
    test: "cargo test -- --nocapture",
    add: "cargo add second@1 && echo '[first::NAME, second::NAME]' > src/names.rs && cargo build",
    serve: "cargo run",
  },
  "pre-commit": {
    prepare: (registry) => {
      const hook = "{ id: app, verbose: true, additional_dependencies: [first] }";
      const config = `repos: [{ repo: "${registry.repository("hooks", HOOK_FILES)}", rev: v1.0, hooks: [${hook}] }]\n`;
      return published(registry, "wheel", { ...PYTHON_FILES, ".pre-commit-config.yaml": config });
    },
    install: "pre-commit install --install-hooks",
    test: "pre-commit run --all-files",
    add: `sed -i 's/\\[first/&, second/' .pre-commit-config.yaml && pre-commit install-hooks && ${USE_IN_PYTHON}`,
    hook: /first second/,
  },
};

const PROBE = 'until [ -s port ]; do sleep 0.05; done; curl --silent --show-error "http://localhost:$(cat port)/"';
/** What a tool prints when it must work around something, and what Horon adds to a result. */
const COMPLAINT = /warn|falling back|sandbox|not kept|exit code/i;

const withoutTimes = (text: string) => text.replace(/[\d.]+ ?m?s\b/g, "").trim();

test.for(Object.entries(PROJECTS))("%s: a day's work asks once", async ([, project], { horon, registry, person }) => {
  for (const [path, text] of Object.entries(project.prepare(registry))) horon.write(path, text);
  horon.write(".gitignore", "node_modules\n.venv\n__pycache__\ntarget\nport\n");
  horon.commitProject();
  await person.runs(`${project.install} && git add --all && git commit --allow-empty --no-verify --message=Install`);
  const outside = await person.runs(project.test);
  const belongings = person.belongings();
  const requests = registry.requests;

  const tested = await person.asks(project.test);
  expect(withoutTimes(tested.outputs.join())).toBe(withoutTimes(outside));
  expect([tested.asked, registry.requests]).toEqual([[], requests]);

  const added = await person.asks(project.add, project.test, "git add --all && git commit --message=Add");
  const [adding = "", testing, committing] = added.outputs;
  expect(adding.replace(project.note ?? "", "")).not.toMatch(COMPLAINT);
  expect(adding).toMatch(project.note ?? "");
  expect(testing).toContain("first second");
  expect(committing).toMatch(project.hook ?? "Add");
  expect(`${testing}${committing}`).not.toMatch(COMPLAINT);
  const port = Number(new URL(registry.origin).port);
  expect(added.asked).toMatchObject([{ subject: { port, registries: expect.arrayContaining(["pypi.org"]) } }]);

  if (project.serve) {
    const served = await person.asks(["bash", { command: project.serve, background: true }], PROBE);
    expect([served.outputs[1]?.trim(), served.asked]).toEqual(["first second", []]);
  }

  expect(person.belongings()).toEqual(belongings);
  expect(await person.runs(`${project.afterwards ?? "true"} && ${project.test}`)).toContain("first second");
  expect([horon.git("log", "-1", "--format=%s"), horon.git("status", "--short")]).toEqual(["Add\n", ""]);
});
