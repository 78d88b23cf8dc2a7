// What the generators share of reading the API's JSON Schema.

/** @typedef {Record<string, any>} Schema */

/** @param {Schema} reference */
export const nameOf = (reference) => reference.$ref.replace("#/$defs/", "");
