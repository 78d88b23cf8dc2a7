// Turns the harness API's JSON Schema into the Python SDK's `types.py` and `_methods.py`.

import { nameOf } from "./schema.js";

/** @import { Schema } from "./schema.js" */

const BANNER = "Generated from the `harness-api` crate by `npm run generate`. Do not edit.";
/** @type {Record<string, string>} */
const PRIMITIVES = { string: "str", integer: "int", number: "float", boolean: "bool", null: "None" };
const KEYWORDS = /^(and|as|async|await|class|def|del|else|except|for|from|global|if|import|in|is|not|or|pass|with)$/;

/** @param {string} tag */
const pascal = (tag) => tag.replace(/(?:^|[_-])(.)/g, (_, letter) => letter.toUpperCase());
/** @param {unknown[]} values */
const literal = (values) => `Literal[${values.map((value) => JSON.stringify(value)).join(", ")}]`;

/** @param {string | undefined} text */
function docstring(text, indent = "") {
  const escaped = text?.replaceAll("\\", "\\\\").replace(/"(?="|$)/g, '\\"');
  return escaped ? [`${indent}"""${escaped.replaceAll("\n", `\n${indent}`).replace(/ +$/gm, "")}"""`] : [];
}

/**
 * @param {Schema | true} node
 * @returns {string}
 */
function annotation(node) {
  if (node === true) return "Any";
  if (node.$ref) return nameOf(node);
  if ("const" in node || node.enum) return literal(node.enum ?? [node.const]);
  /** @type {Schema[] | undefined} */
  const options = node.oneOf ?? node.anyOf;
  if (options?.every((option) => "const" in option || option.enum)) {
    return literal(options.flatMap((option) => option.enum ?? [option.const]));
  }
  if (options) return options.map(annotation).join(" | ");
  if (Array.isArray(node.type)) return node.type.map((type) => annotation({ ...node, type })).join(" | ");
  if (node.type === "array") return `list[${annotation(node.items ?? true)}]`;
  if (node.type === "object") return `dict[str, ${annotation(node.additionalProperties || true)}]`;
  return PRIMITIVES[node.type] ?? "Any";
}

/**
 * Annotations that name other types are quoted, so their order does not matter. `NotRequired` stays outside the
 * quotes, where Python can see it.
 * @param {string} name
 * @param {Schema} node
 */
function typedDict(name, { properties = {}, required = [], description }) {
  const fields = Object.entries(properties).map(([key, field]) => {
    const plain = annotation(field);
    const type = JSON.stringify(field).includes('"$ref"') ? JSON.stringify(plain) : plain;
    return { key, type: required.includes(key) ? type : `NotRequired[${type}]`, description: field.description };
  });
  if (fields.some(({ key }) => KEYWORDS.test(key))) {
    const entries = fields.map(({ key, type }) => `"${key}": ${type}`);
    return [`${name} = TypedDict("${name}", {${entries.join(", ")}})`, ...docstring(description)].join("\n");
  }
  const body = [
    ...docstring(description, "    "),
    ...fields.flatMap((field) => [`    ${field.key}: ${field.type}`, ...docstring(field.description, "    ")]),
  ];
  return [`class ${name}(TypedDict):`, ...(body.length > 0 ? body : ["    pass"])].join("\n");
}

/**
 * A tagged union becomes a class for each variant, such as `TextDeltaEvent`, and an alias for them all.
 * @param {[string, Schema]} definition
 * @returns {string[]}
 */
function declarations([name, node]) {
  /** @param {string} type */
  const alias = (type) => [`${name}: TypeAlias = ${type}`, ...docstring(node.description)].join("\n");
  /** @type {Schema[]} */
  const variants = node.oneOf ?? [];
  if (!variants.some((variant) => variant.properties)) {
    return [node.type === "object" && !node.additionalProperties ? typedDict(name, node) : alias(annotation(node))];
  }
  const classes = variants.map(({ properties, required, description }) => ({
    name: pascal(Object.values(properties).find((field) => field.const).const) + name,
    properties: { ...node.properties, ...properties },
    required: [...(node.required ?? []), ...required],
    description,
  }));
  return [...classes.map((each) => typedDict(each.name, each)), alias(classes.map((each) => each.name).join(" | "))];
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
export function pythonTypes(schema) {
  const head = `"""What the daemon is sent and answers, as plain dictionaries.\n\n${BANNER}\n"""`;
  const imports = "from typing import Any, Literal, NotRequired, TypeAlias, TypedDict";
  return `${[`${head}\n\n${imports}`, ...Object.entries(schema.$defs).flatMap(declarations)].join("\n\n\n")}\n`;
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
export function pythonMethods(schema) {
  /** @type {[string, Schema][]} */
  const methods = Object.entries(schema["x-methods"]);
  /** @param {"async " | ""} kind */
  const calls = (kind) => [
    `class ${kind ? "Async" : ""}Calls(ABC):`,
    ...methods.flatMap(([name, { params, result }]) => [
      "    @overload",
      `    ${kind}def call(self, method: ${literal([name])}, params: t.${nameOf(params)}) -> t.${nameOf(result)}: ...`,
    ]),
    `    ${kind}def call(self, method: str, params: Mapping[str, Any]) -> Any:`,
    '        """Calls any method of the API. It is sent again after a broken connection if that is safe."""',
    `        return ${kind && "await "}self._call(method, params)`,
    "",
    "    @abstractmethod",
    `    ${kind}def _call(self, method: str, params: Mapping[str, Any]) -> Any: ...`,
  ];
  return [
    `"""${BANNER}"""`,
    "",
    "# Each overload takes another literal, so none can overlap.",
    '# mypy: disable-error-code="performance-limit"',
    "",
    "from abc import ABC, abstractmethod",
    "from collections.abc import Mapping",
    "from typing import Any, Literal, overload",
    "",
    "from . import types as t",
    "",
    `PROTOCOL_VERSION = ${schema["x-protocol"]}`,
    `FRAME_BYTES = ${schema["x-frame-bytes"]}`,
    "UNREPEATABLE = {",
    ...methods.filter(([, method]) => !method.repeatable).map(([name]) => `    "${name}",`),
    "}",
    "",
    "",
    ...calls("async "),
    "",
    "",
    ...calls(""),
    "",
  ].join("\n");
}
