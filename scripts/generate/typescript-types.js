// Turns the harness API's JSON Schema into the TypeScript SDK's `generated.ts`.

import { compile } from "json-schema-to-typescript";
import { nameOf } from "./schema.js";

/** @typedef {import("json-schema-to-typescript").JSONSchema} Schema */
/** @typedef {{ params: { $ref: string }, result: { $ref: string }, repeatable: boolean }} Method */

/**
 * The library would name a described reference as a type of its own, type an object without properties as `{}`, which
 * accepts anything, and take any JSON value for an object.
 * @param {string} _key
 * @param {Schema} node
 */
function simplify(_key, node) {
  if (node?.$ref) return { tsType: nameOf(node), description: node.description };
  if (node?.type === "object" && !node.properties && !node.additionalProperties && !node.oneOf) {
    return { tsType: "Record<string, never>", description: node.description };
  }
  if (typeof node?.description === "string" && Object.keys(node).every((key) => /^(description|default)$/.test(key))) {
    return { tsType: "unknown", description: node.description };
  }
  return node;
}

/**
 * @param {Schema} schema
 * @returns {Promise<string>}
 */
export async function typescriptTypes(schema) {
  const { Event, ...others } = JSON.parse(JSON.stringify(schema.$defs), simplify);
  const { oneOf, ...envelope } = Event;
  const $defs = {
    ...others,
    EventEnvelope: envelope,
    EventBody: { oneOf },
    Event: { tsType: "EventEnvelope & EventBody" },
  };
  const types = await compile({ title: "Root", type: "object", $defs }, "Root", {
    additionalProperties: false,
    bannerComment: "",
    unreachableDefinitions: true,
    style: { printWidth: 120, bracketSpacing: true },
  });
  /** @type {[string, Method][]} */
  const methods = Object.entries(schema["x-methods"]);
  return [
    "// Generated from the `harness-api` crate by `npm run generate`. Do not edit.",
    "",
    `export const PROTOCOL_VERSION = ${schema["x-protocol"]};`,
    `export const FRAME_BYTES = ${schema["x-frame-bytes"]};`,
    "",
    "/** Each method's parameters and result. */",
    "export interface Methods {",
    ...methods.map(
      ([name, { params, result }]) => `  "${name}": { params: ${nameOf(params)}; result: ${nameOf(result)} };`,
    ),
    "}",
    "",
    "/** The methods that must not be sent again when the connection broke before the answer. */",
    "export const UNREPEATABLE: ReadonlySet<keyof Methods> = new Set([",
    ...methods.filter(([, method]) => !method.repeatable).map(([name]) => `  "${name}",`),
    "]);",
    "",
    types
      .replace("export interface Root {}\n", "")
      .replaceAll(/( \*\n)? \* This interface was referenced by .*\n \* via the .*\n/g, "")
      .replaceAll("/**\n */\n", ""),
  ].join("\n");
}
