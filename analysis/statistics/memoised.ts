const MAX_KEPT = 50_000;

/** A pure function that keeps its answers. A table of thousands of small groups asks about the same sizes many times. */
export function memoised<Args extends (number | string | undefined)[], Answer>(
  work: (...args: Args) => Answer,
) {
  const known = new Map<string, Answer>();
  return (...args: Args): Answer => {
    const key = args.join();
    if (!known.has(key)) {
      if (known.size >= MAX_KEPT) known.clear();
      known.set(key, work(...args));
    }
    return known.get(key) as Answer;
  };
}
