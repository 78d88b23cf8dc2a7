// Which grammar a code fence or a file name means. Each is a chunk of its own, loaded when first needed.

import type { LanguageFn } from "highlight.js";

type Grammar = [load: () => Promise<{ default: LanguageFn }>, aliases: string];

export const GRAMMARS: Record<string, Grammar> = {
  bash: [() => import("highlight.js/lib/languages/bash"), "sh zsh shell console"],
  c: [() => import("highlight.js/lib/languages/c"), "h"],
  cpp: [() => import("highlight.js/lib/languages/cpp"), "c++ cc cxx hpp hh"],
  csharp: [() => import("highlight.js/lib/languages/csharp"), "cs c#"],
  css: [() => import("highlight.js/lib/languages/css"), "scss less"],
  dart: [() => import("highlight.js/lib/languages/dart"), ""],
  diff: [() => import("highlight.js/lib/languages/diff"), "patch"],
  dockerfile: [() => import("highlight.js/lib/languages/dockerfile"), "docker containerfile"],
  elixir: [() => import("highlight.js/lib/languages/elixir"), "ex exs"],
  go: [() => import("highlight.js/lib/languages/go"), "golang"],
  graphql: [() => import("highlight.js/lib/languages/graphql"), "gql"],
  haskell: [() => import("highlight.js/lib/languages/haskell"), "hs"],
  ini: [() => import("highlight.js/lib/languages/ini"), "toml cfg conf env properties"],
  java: [() => import("highlight.js/lib/languages/java"), ""],
  javascript: [() => import("highlight.js/lib/languages/javascript"), "js jsx mjs cjs"],
  json: [() => import("highlight.js/lib/languages/json"), "jsonc jsonl json5"],
  kotlin: [() => import("highlight.js/lib/languages/kotlin"), "kt kts"],
  lua: [() => import("highlight.js/lib/languages/lua"), ""],
  makefile: [() => import("highlight.js/lib/languages/makefile"), "make mk"],
  markdown: [() => import("highlight.js/lib/languages/markdown"), "md mdx"],
  nix: [() => import("highlight.js/lib/languages/nix"), ""],
  objectivec: [() => import("highlight.js/lib/languages/objectivec"), "objc m mm"],
  perl: [() => import("highlight.js/lib/languages/perl"), "pl pm"],
  php: [() => import("highlight.js/lib/languages/php"), ""],
  powershell: [() => import("highlight.js/lib/languages/powershell"), "ps1 pwsh"],
  protobuf: [() => import("highlight.js/lib/languages/protobuf"), "proto"],
  python: [() => import("highlight.js/lib/languages/python"), "py pyi"],
  r: [() => import("highlight.js/lib/languages/r"), ""],
  ruby: [() => import("highlight.js/lib/languages/ruby"), "rb gemfile rakefile"],
  rust: [() => import("highlight.js/lib/languages/rust"), "rs"],
  scala: [() => import("highlight.js/lib/languages/scala"), ""],
  sql: [() => import("highlight.js/lib/languages/sql"), ""],
  swift: [() => import("highlight.js/lib/languages/swift"), ""],
  typescript: [() => import("highlight.js/lib/languages/typescript"), "ts tsx mts cts"],
  xml: [() => import("highlight.js/lib/languages/xml"), "html htm svg vue svelte plist"],
  yaml: [() => import("highlight.js/lib/languages/yaml"), "yml"],
};

const NAMES = new Map(
  Object.entries(GRAMMARS).flatMap(([name, [, aliases]]) =>
    [name, ...aliases.split(" ").filter(Boolean)].map((alias) => [alias, name] as const),
  ),
);

/** `hint` is a language's name or a file's path. */
export function grammarFor(hint: string): string | undefined {
  return NAMES.get(
    hint
      .toLowerCase()
      .split(/[./\\]/)
      .at(-1) ?? "",
  );
}
