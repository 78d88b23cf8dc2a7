// PDFs, notebooks and images, as `read`, prompts and requests treat them.

import { truncateSync } from "node:fs";
import { crc32, deflateSync } from "node:zlib";
import { playCalls, read } from "../harness/calls.ts";
import { type Call, describe, type Endpoint, expect, reply, say, test } from "../harness/index.ts";
import { error, ok } from "../harness/results.ts";

describe("a PDF", () => {
  const stream = (content: string | Buffer, more = "") => {
    const packed = deflateSync(content).toString("latin1");
    return `<< ${more} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n${packed}\nendstream`;
  };
  const form = (content: string) => stream(content, "/Subtype /Form /BBox [0 0 9 9]");

  /** Every page has the font `F`, which calls its code 1 `f_i`, and the form `X`. */
  function pdf(pages: (string | Buffer)[], { drawn = "", trailer = "" } = {}): Buffer {
    const kids = pages.map((_, index) => `${5 + 2 * index} 0 R`).join(" ");
    const objects = [
      "<< /Type /Catalog /Pages 2 0 R >>",
      `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} /Resources << /Font << /F 3 0 R >> /XObject << /X 4 0 R >> >> >>`,
      "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /f_i] >> >>",
      form(drawn),
      ...pages.flatMap((content, index) => [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents ${6 + 2 * index} 0 R >>`,
        stream(content),
      ]),
      `<< /Filter /Standard /V 1 /R 2 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >>`,
    ];
    let file = "%PDF-1.4\n";
    let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
    for (const [index, object] of objects.entries()) {
      table += `${`${file.length}`.padStart(10, "0")} 00000 n \n`;
      file += `${index + 1} 0 obj\n${object}\nendobj\n`;
    }
    const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`;
    return Buffer.from(file + table + end, "latin1");
  }
  const line = (text: string) => `BT /F 10 Tf 50 700 Td (${text}) Tj ET`;

  test("is read as text, by page", async ({ horon, endpoint }) => {
    const first = String.raw`BT /F 10 Tf 12 TL 50 700 Td [(The)-400(\001r)20(st)] TJ (caf\351) ' ET 1 0 0 1 0 -99 cm /X Do`;
    horon.write("a.pdf", pdf([first, "0 0 9 9 re f", line("Third"), line("Fourth")], { drawn: line("In a form") }));
    const calls = [read("a.pdf", { limit: 2 }), read("a.pdf", { offset: 3 }), read("a.pdf", { offset: 5 })];
    const { outputs } = await playCalls(await horon.session(), endpoint, calls);
    expect(outputs).toEqual([
      expect.stringMatching(/^\[Page 1 of 4\]\nThe first\ncafé\n\nIn a form\n\[Page 2 has no text.*\n.*offset=3/),
      "[Page 3 of 4]\nThird\n[Page 4 of 4]\nFourth\n",
      expect.stringContaining("past its last page, which is 4"),
    ]);
  });

  test("that has no text to give says why, in a few words", async ({ horon, endpoint }) => {
    const files: [Buffer, object][] = [
      [pdf(["0 0 9 9 re f"]), ok("scanned")],
      [pdf([line("x")], { trailer: "/Encrypt 7 0 R /ID [<00> <00>]" }), error("needs a password")],
      [Buffer.from(`%PDF-1.4\n${"junk\n".repeat(9_000)}`), error("damaged")],
      [
        Buffer.from(
          pdf([line("x")])
            .toString("latin1")
            .replaceAll(/(?<=\nstream\n..).../gs, "ÿÿÿ"),
          "latin1",
        ),
        error("damaged"),
      ],
      [pdf([line("x")]).subarray(0, pdf([line("x")]).indexOf("6 0 obj") + 20), error("damaged")],
      [pdf([Buffer.alloc(40 << 20)]), error("limit of 16 MiB")],
      [pdf(["/X Do"], { drawn: "/X Do /X Do" }), error("limit")],
      [Buffer.from(`%PDF-1.4\n1 0 obj\n${"[".repeat(200_000)}`), error("damaged")],
    ];
    const calls = files.map(([bytes], index) => read(horon.write(`${index}.pdf`, bytes)));
    const { results, outputs } = await playCalls(await horon.session(), endpoint, calls);
    expect(results).toMatchObject(files.map(([, expected]) => expected));
    for (const output of outputs) expect(output.length).toBeLessThan(400);
  });

  test("over the limit is refused by its size", async ({ horon, endpoint }) => {
    truncateSync(horon.write("a.pdf", pdf([line("x")])), 129 << 20);
    const { results } = await playCalls(await horon.session(), endpoint, [read("a.pdf")]);
    expect(results).toMatchObject([error("limit of 128 MiB")]);
  });

  test("shows no part of a secret that runs over two lines", async ({ horon, endpoint }) => {
    const key = ["sk-proj-", "Ab3dE9fGh1Jk2LmN4oPq5R"].join("");
    horon.write(".env", "DB_PASSWORD=Zq8vN2xLp0Rt7Ym4\n");
    const lines = ["use Zq8vN2xL", "p0Rt7Ym4 or", key, "sT6uVw7XyZ8aBcD0eFgH1iJkL2mNoP", "here"];
    horon.write("a.pdf", pdf([`BT /F 10 Tf 12 TL 50 700 Td ${lines.map((text) => `(${text}) '`).join(" ")} ET`]));
    const { outputs } = await playCalls(await horon.session(), endpoint, [read("a.pdf")]);
    expect(outputs[0]?.replaceAll(/\[secret:.*?\]/g, "*")).toBe("[Page 1 of 1]\nuse * or\n*\nhere\n");
  });
});

describe("a notebook", () => {
  const plot = { output_type: "display_data", data: { "image/png": "A".repeat(40_000), "text/plain": ["<Figure>"] } };
  const log = { output_type: "stream", text: Array.from({ length: 500 }, (_, n) => `epoch ${n}\n`) };
  const failure = { output_type: "error", ename: "KeyError", traceback: ["\u001b[31mKeyError\u001b[0m: gone()"] };
  const notebook = (...sources: (string | string[])[]) => {
    const cells = sources.map((source, n) => ({
      cell_type: "code",
      outputs: [[plot], [log, failure]][n] ?? [],
      source,
    }));
    return `${JSON.stringify({ cells, metadata: { kernel: "python3" }, nbformat: 4 }, null, 1)}\n`.replaceAll(
      "é",
      "\\u00e9",
    );
  };
  const edit = (old_string: string, new_string: string): Call => ["edit", { path: "n.ipynb", old_string, new_string }];

  test("is read as cells, with short outputs and no plots", async ({ horon, endpoint }) => {
    horon.write("n.ipynb", notebook(['say("é")\n', "draw()"], "train()"));
    horon.write("broken.ipynb", '{"cells": [');
    const { outputs } = await playCalls(await horon.session(), endpoint, [read("n.ipynb"), read("broken.ipynb")]);
    expect(outputs[0]?.replaceAll(/^\d+\t/gm, "")).toMatch(
      /^\[cell 1: code\]\nsay\("é"\)\ndraw\(\)\n.*\n<Figure>\n\[image\/png, not shown\]\n\[cell 2: code\]\ntrain\(\)\n.*\n(epoch \d\n){8}\[485 lines left out\]\n(epoch \d+\n){7}KeyError: gone\(\)\n$/,
    );
    expect(outputs[1]).toBe('1\t{"cells": [\n');
  });

  test("is edited by the text that was shown, and only those bytes change", async ({ horon, endpoint }) => {
    horon.write("n.ipynb", notebook(['say("é", 1)\n', "if a:\n", "\tdraw()"], "one\ntwo", ["x\n", "y"], ["x\n"], []));
    const { results } = await playCalls(await horon.session(), endpoint, [
      read("n.ipynb"),
      edit('"é", 1)\nif a:\n\tdraw()\n', '"é", "\\n")\nelse:\n\tdraw()\n\tshow()\n'),
      edit("one\n", "one\n1½\n"),
      edit("y\n", ""),
      edit("[cell 4: code]\nx\n", "[cell 4: code]\nx\nz\n"),
      ["apply_patch", { input: "*** Begin Patch\n*** Update File: n.ipynb\n [cell 5: code]\n+new\n*** End Patch" }],
      edit('"python3"', '"julia"'),
      edit("gone()", "here()"),
      edit('"julia"', "julia"),
      ["write", { path: "n.ipynb", content: "[cell 1: code]\nx" }],
    ]);
    expect(results).toMatchObject([...Array(7).fill(ok()), error("outputs"), error("JSON"), error("JSON")]);
    const expected = notebook(
      ['say("é", "\\n")\n', "else:\n", "\tdraw()\n", "\tshow()"],
      "one\n1½\ntwo",
      ["x"],
      ["x\n", "z\n"],
      ["LAST"],
    );
    expect(horon.read("n.ipynb")).toBe(expected.replace("python3", "julia").replace(/\s*"LAST"\s*/, '"new"'));
  });

  test("is changed in its JSON only for one text that no cell or output has", async ({ horon, endpoint }) => {
    const before = notebook('df["kernel"]', 'df["kernel"].head()');
    horon.write("n.ipynb", before);
    const all = (old_string: string): Call => [
      "edit",
      { path: "n.ipynb", old_string, new_string: "B", replace_all: true },
    ];
    const calls = [read("n.ipynb"), edit('"kernel"', '"title"'), all("AAAA"), all("python3"), edit("epoch 250", "x")];
    const { results } = await playCalls(await horon.session(), endpoint, calls);
    expect(results).toMatchObject([ok(), error("matches"), error("is not in"), error("is not in"), error("outputs")]);
    expect(horon.read("n.ipynb")).toBe(before);
  });

  test("gets a new cell for a new heading", async ({ horon, endpoint }) => {
    const code = (source: string[]) => ({
      cell_type: "code",
      execution_count: null,
      id: "id",
      metadata: {},
      outputs: [],
      source,
    });
    const stored = (...cells: object[]) => JSON.stringify({ cells, nbformat: 4, nbformat_minor: 5 }, null, 1);
    horon.write("n.ipynb", stored(code(["a"]), code(["b"])));
    const input = "*** Begin Patch\n*** Update File: n.ipynb\n b\n+[cell 3: markdown]\n+# Title\n+Text\n*** End Patch";
    const { results } = await playCalls(await horon.session(), endpoint, [
      read("n.ipynb"),
      ["apply_patch", { input }],
      edit("a\n", "a2\n[cell 2: code]\nnew\n"),
      edit("new", "new\n[cell 3: python]\nx"),
      edit("new", "new\n[output of cell 2]\nx"),
    ]);
    expect(results).toMatchObject([ok(), ok(), ok(), error("To add a cell"), error("outputs")]);
    const title = { cell_type: "markdown", id: "id", metadata: {}, source: ["# Title\n", "Text"] };
    expect(horon.read("n.ipynb").replaceAll(/"[0-9a-f]{8}"/g, '"id"')).toBe(
      stored(code(["a2"]), code(["new"]), code(["b"]), title),
    );
  });
});

describe("an image", () => {
  function png(width: number, height: number, { exif = "", rows = height, shade = 0 } = {}): Buffer {
    const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
    const chunk = (kind: string, data: Buffer) => {
      const body = Buffer.concat([Buffer.from(kind), data]);
      return Buffer.concat([number(data.length), body, number(crc32(body))]);
    };
    const row = Buffer.concat([Buffer.of(0), Buffer.alloc(width, shade)]);
    return Buffer.concat([
      Buffer.from("89504e470d0a1a0a", "hex"),
      chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.of(8, 0, 0, 0, 0)])),
      ...(exif ? [chunk("eXIf", Buffer.from(exif, "hex"))] : []),
      chunk("IDAT", deflateSync(Buffer.concat(Array(rows).fill(row)))),
      chunk("IEND", Buffer.alloc(0)),
    ]);
  }
  const sent = (endpoint: Endpoint, turn = -1) =>
    [...`${endpoint.turns.at(turn)?.raw}`.matchAll(/data:image\/\w+;base64,([^"]+)/g)].map(([, data]) =>
      Buffer.from(data ?? "", "base64"),
    );
  const size = (image: Buffer) => [image.readUInt32BE(16), image.readUInt32BE(20)];

  test("is sent upright and within what endpoints take, and a long page in columns", async ({ horon, endpoint }) => {
    const turnedRight = "4d4d002a00000008000101120003000000010006000000000000";
    const files = [png(30, 20), png(4_000, 100), png(30, 20, { exif: turnedRight }), png(100, 5_400)];
    const calls = files.map((bytes, index) => read(horon.write(`${index}.png`, bytes)));
    const session = await horon.session();
    const { outputs } = await playCalls(session, endpoint, calls);
    expect(sent(endpoint)[0]).toEqual(files[0]);
    expect(sent(endpoint).map(size).join(" ")).toBe("30,20 2000,50 20,30 316,1800");
    expect(outputs[3]).toContain("100×5400, cut into 3 columns");
    endpoint.script(say("Seen."));
    await session.prompt("Look.", { images: [{ data: png(6_000, 30).toString("base64") }] });
    await session.events.next("turn_ended");
    expect(sent(endpoint).map(size).at(-1)).toEqual([2_000, 10]);
  });

  test("that is damaged or huge is refused", async ({ horon, endpoint }) => {
    const files = [
      png(50_000, 50_000, { rows: 1 }),
      png(90, 90, { rows: 9 }),
      Buffer.from("ffd8ffe000104a464946", "hex"),
    ];
    const calls = files.map((bytes, index) => read(horon.write(`${index}`, bytes)));
    const session = await horon.session();
    const { results } = await playCalls(session, endpoint, calls);
    expect(results).toMatchObject([error("limit of 100 million"), error("damaged"), error("damaged")]);
    const images = [{ data: files[1]?.toString("base64") ?? "" }];
    await expect(session.prompt("Look.", { images })).rejects.toThrow("cannot be attached: it is damaged");
  });

  test("makes room for newer ones, ten or so at a time", async ({ horon, endpoint }) => {
    horon.configure({ profile: "context_window = 1000000" });
    const files = Array.from({ length: 23 }, (_, shade) => png(2, 2, { shade }));
    const calls = files.map((bytes, index) => read(horon.write(`${index}.png`, bytes)));
    const session = await horon.session();
    endpoint.script(reply({ calls: calls.slice(0, 20) }), say("Done."));
    await session.prompt("Go.");
    await session.events.next("turn_ended");
    expect(sent(endpoint)).toHaveLength(20);
    await playCalls(session, endpoint, calls.slice(20));
    expect([-3, -2, -1].map((turn) => sent(endpoint, turn).length)).toEqual([10, 11, 12]);
    expect(sent(endpoint)).toEqual(files.slice(11));
    expect(endpoint.turns.at(-1)?.results[0]).toContain("to make room");
  });
});
