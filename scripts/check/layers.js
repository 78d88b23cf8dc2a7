// The order of the daemon's layers, and the imports that break it.

/** From the top down. A layer imports only from those after it. */
const LAYERS = ["host", "engine", "tools", "workspace", "model", "boundary", "io"];

/**
 * @param {Record<string, string>} sources The text of each Rust file, by its path from `daemon/src/`.
 * @returns {string[]} A sentence for each import that goes upward, and for each circle among the modules of a layer.
 */
export function misplaced(sources) {
  const found = [];
  const modules = new Set(Object.keys(sources).map((file) => modulePath(file).slice(0, 2).join("::")));
  /** @type {Map<string, Set<string>>} */
  const edges = new Map();
  for (const [file, text] of Object.entries(sources)) {
    const own = modulePath(file);
    const [layer = "", module] = own;
    if (file === "main.rs") continue;
    if (!LAYERS.includes(layer)) found.push(`${file} is in no layer. See docs/architecture.md.`);
    for (const [toLayer = "", toModule] of imports(text, own)) {
      const [from, to] = [`${layer}::${module}`, `${toLayer}::${toModule}`];
      if (LAYERS.slice(0, Math.max(LAYERS.indexOf(layer), 0)).includes(toLayer)) {
        found.push(`${file} must not import from ${toLayer}, which is above ${layer}.`);
      } else if (toLayer === layer && module && from !== to && modules.has(to)) {
        edges.set(from, (edges.get(from) ?? new Set()).add(to));
      }
    }
  }
  return [...new Set([...found, ...circles(edges)])];
}

/**
 * @param {string} file
 * @returns {string[]}
 */
function modulePath(file) {
  return file.replace(/(\/mod)?\.rs$/, "").split("/");
}

/**
 * Each path that a file names from `crate` or `super`, as it goes from the crate's root.
 * @param {string} text
 * @param {string[]} own
 * @returns {string[][]}
 */
function imports(text, own) {
  const code = text.replace(/^\s*\/\/.*$/gm, "");
  // `super` in an inline module, such as a file's tests, goes to the file itself.
  const inline = code.search(/^(pub )?mod \w+ \{/m);
  return [...code.matchAll(/\b(crate|super(?:::super)*)::((?:\w+::)*(?:\w+|\{[^;]*\}(?=;)))/g)].flatMap((match) => {
    const [, start = "", rest = ""] = match;
    const steps = start.split("::").length - Number(inline >= 0 && match.index > inline);
    const base = start === "crate" ? [] : own.slice(0, own.length - steps);
    return expand(rest.replace(/\s+as\s+\w+|\s/g, "")).map((path) => [...base, ...path.split("::")]);
  });
}

/**
 * Turns `a::{b, c::{d, e}}` into its three paths.
 * @param {string} tree
 * @returns {string[]}
 */
function expand(tree) {
  const flat = tree.replace(/([\w:]*)\{([^{}]*)\}/, (_, prefix, items) =>
    items.replace(/[^,]+/g, (/** @type {string} */ item) => prefix + item),
  );
  return flat === tree ? tree.split(",").filter(Boolean) : expand(flat);
}

/**
 * @param {Map<string, Set<string>>} edges
 * @returns {string[]}
 */
function circles(edges) {
  return [...edges.keys()].flatMap((start) => {
    const chains = new Map([[start, [start]]]);
    for (const [module, chain] of chains) {
      for (const next of edges.get(module) ?? []) {
        if (next === start) return [`These modules import each other: ${chain.toSorted().join(", ")}.`];
        if (!chains.has(next)) chains.set(next, [...chain, next]);
      }
    }
    return [];
  });
}
