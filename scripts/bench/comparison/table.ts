// Rounds in which agents take turns, and the table of their figures.

import { fail } from "../../run.js";
import type { Agent } from "../agents/agents.ts";
import { type Home, inTurn } from "../agents/home.ts";
import { figure, median, percentile, printRow, QUICK } from "../measure.ts";

/** With fewer rounds the sign test gives no interval. */
const ROUNDS_FOR_INTERVAL = 6;

/** `HORON_BENCH_ROUNDS`, or else the usual number. */
export function roundsOr(usual: number): number {
  const rounds = Number(process.env.HORON_BENCH_ROUNDS || (QUICK ? 1 : usual));
  return Number.isInteger(rounds) && rounds > 0 ? rounds : fail("HORON_BENCH_ROUNDS must be a whole number above 0.");
}

/** Has a column for each agent. A row ends with the ratio of the first agent's figure to the second's. */
export class Table<Round> {
  readonly #columns: Map<Agent, Round[]>;
  #rounds = 0;

  constructor(agents: Agent[]) {
    this.#columns = new Map(agents.map((agent) => [agent, []]));
  }

  async addRound(homes: Home<Agent>[], measure: (home: Home<Agent>) => Promise<Round>): Promise<void> {
    for (const home of inTurn(homes, this.#rounds++)) this.#columns.get(home.agent)?.push(await measure(home));
  }

  heading(title: string): void {
    const names = [...this.#columns.keys()].map(({ name }) => name);
    console.log();
    printRow(`${title} (rounds: ${this.#rounds})`, names, names[1] && `to ${names[1]}`);
  }

  /** Prints each agent's median. */
  row(what: string, pick: (round: Round) => number): void {
    const series = [...this.#columns.values()].map((rounds) => rounds.map(pick));
    const [ours = [], theirs] = series;
    printRow(`  ${what}`, series.map(median).map(figure), theirs && ratio(ours, theirs));
  }

  /** Prints "yes" for an agent of which it was true in every round. */
  fact(what: string, holds: (round: Round) => boolean): void {
    const cells = [...this.#columns.values()].map((rounds) => (rounds.every(holds) ? "yes" : "no"));
    printRow(`  ${what}`, cells);
  }
}

/** The ratio of the medians. The median of the rounds' own ratios lies in the interval with 95% confidence, by the sign test. */
function ratio(ours: number[], theirs: number[]): string {
  const ofMedians = `${(median(ours) / median(theirs)).toFixed(3)}×`;
  if (ours.length < ROUNDS_FOR_INTERVAL) return ofMedians;
  const ratios = ours.map((value, round) => value / Number(theirs[round]));
  const margin = 98 / Math.sqrt(ratios.length);
  const [low, high] = [50 - margin, 50 + margin].map((percent) => percentile(ratios, percent).toFixed(3));
  return `${ofMedians} (${low} to ${high})`;
}
