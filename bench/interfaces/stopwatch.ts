/** What someone will wait for at a prompt or a page, and for a job that shows its progress. */
export const LIMIT_MS = { answer: 2000, job: 60_000 };

export class Stopwatch {
  readonly laps = new Map<string, { ms: number; limitMs: number }>();

  async time<Result>(name: string, work: () => Promise<Result>, limitMs = LIMIT_MS.answer): Promise<Result> {
    const start = performance.now();
    const result = await work();
    this.laps.set(name, { ms: performance.now() - start, limitMs });
    return result;
  }
}
