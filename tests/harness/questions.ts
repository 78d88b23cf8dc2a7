// Questions and plans for a scripted model, in an everyday size and in the largest that it may ask.

export const QUESTIONS_ASKED = [
  {
    question: "Where should the exchange rates come from?",
    choices: ["A table in the repository", "The central bank's daily feed", "The payment provider"],
  },
  { question: "Which currencies does the first release need?", choices: ["Euro", "Yen", "Dinar"], multiple: true },
  { question: "What should the setting be called?" },
];

export const PLAN_PROPOSED = `# Keep amounts in minor units

\`split\` assumes that a unit has 100 cents, which is wrong for yen and dinars.

1. Add \`src/currency.js\`, with the number of decimals of each currency.
2. Pass the currency to \`split\` and \`withTip\`. It defaults to dollars, so **no caller breaks**.
3. Cover yen and dinars in \`test/split.test.js\`.

## Not in this change

- Converting between currencies.`;

const SENTENCE = "The invoices of earlier years are stored in another format, and some reports still read them. ";

export const LONGEST_QUESTIONS = [1, 2, 3, 4].map((number) => ({
  question: `Question ${number}: ${SENTENCE.repeat(12)}${"unbroken".repeat(30)}?`,
  choices: Array.from({ length: 9 }, (_, index) => `Way ${number}.${index + 1}: ${SENTENCE.repeat(3)}`.trim()),
  multiple: number % 2 === 0,
}));

/** About 30 kB, with a line of code that is wider than any screen. */
export const LONGEST_PLAN = [
  "# Move every invoice",
  `\`\`\`sh\nmigrate ${"--and-another-flag ".repeat(30)}\n\`\`\``,
  ...Array.from({ length: 100 }, (_, index) => `## Step ${index + 1}\n\n${SENTENCE.repeat(3).trim()}`),
  "The last line.",
].join("\n\n");
