/** One line of a benchmark's result. A ratio above 1 means that Firstflight is ahead. */
export interface Case {
  case: string;
  ours: number;
  peer: number;
  unit: string;
  ratio: number;
  note?: string;
}

/** What each `NAME.bench.ts` exports as `run`. */
export type Benchmark = (options: { quick: boolean }) => Promise<Case[]>;

type Measured = Omit<Case, "ratio">;
export const higherIsBetter = (measured: Measured): Case => ({
  ...measured,
  ratio: measured.ours / measured.peer,
});
export const lowerIsBetter = (measured: Measured): Case => ({
  ...measured,
  ratio: measured.peer / measured.ours,
});

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] as number;
