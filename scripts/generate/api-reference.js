// Turns the harness API's JSON Schema into `docs/api-reference.md`.

import { nameOf } from "./schema.js";

/** @import { Schema } from "./schema.js" */

const OPENING = `# API reference

<!-- This page is written by \`npm run generate\`, from the comments in the harness-api crate. -->

Every method, event and error code of the daemon. [The API](api.md) explains how to use them, and
[api.schema.json](api.schema.json) describes each field.`;

/**
 * @param {Schema} node
 * @param {string} name
 */
function meaning(node, name) {
  if (!node.description)
    throw new Error(`${name} needs a doc comment in harness-api: docs/api-reference.md quotes it.`);
  return node.description.replaceAll("\n", " ").replaceAll("|", "\\|");
}

/** @param {Schema} node */
function fields({ properties = {}, required = [] }) {
  const names = Object.keys(properties).filter((name) => !properties[name].const);
  return names.map((name) => `\`${name}${required.includes(name) ? "" : "?"}\``).join(", ");
}

/**
 * @param {string} heading
 * @param {string} introduction
 * @param {string[]} columns
 * @param {string[][]} rows
 */
function table(heading, introduction, columns, rows) {
  const lines = [columns, columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return [`## ${heading}`, introduction, lines.join("\n")].join("\n\n");
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
export function apiReference(schema) {
  const types = schema.$defs;
  /** @param {string} union */
  const variants = (union) =>
    types[union].oneOf.map((/** @type {Schema} */ variant) => {
      const type = variant.properties.type.const;
      return [`\`${type}\``, fields(variant), meaning(variant, `The ${union} ${type}`)];
    });
  const methods = Object.entries(schema["x-methods"]).map(([name, { params, result, repeatable }]) => [
    `\`${name}\`${repeatable ? "" : " †"}`,
    fields(types[nameOf(params)]),
    nameOf(result) === "Empty" ? "" : `\`${nameOf(result)}\``,
    meaning(types[nameOf(params)], nameOf(params)),
  ]);
  const codes = types.ErrorCode.oneOf.map((/** @type {Schema} */ code) => [
    `\`${code.const}\``,
    meaning(code, `The error code ${code.const ?? code.enum}`),
  ]);
  const kinds = ["Type", "Fields", "Means"];
  const sections = [
    OPENING,
    table(
      "Methods",
      "`?` marks an optional parameter, and † a method that is not safe to repeat.",
      ["Method", "Parameters", "Result", "Does"],
      methods,
    ),
    table("Events", "They follow `session.subscribe`. Each has `session`, `seq` and `time`.", kinds, variants("Event")),
    table("Changes", "They follow `daemon.watch`.", kinds, variants("Change")),
    table("Error codes", "A failed turn's `turn_ended` uses the same codes.", ["Code", "Means"], codes),
  ];
  return `${sections.join("\n\n")}\n`;
}
