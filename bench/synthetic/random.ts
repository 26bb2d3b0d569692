/** Seeded draws, for simulations that must give the same result every time. */
export function seeded(seed: number) {
  let state = seed >>> 0;
  /** A Weyl sequence through MurmurHash3's finaliser. Never 0 or 1. */
  function uniform(): number {
    state = (state + 0x9e3779b9) >>> 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  }
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}
export type Random = ReturnType<typeof seeded>;

/** The share of `runs` in which something happens. */
export const rateOf = (runs: number, happens: () => unknown): number =>
  Array.from({ length: runs }, happens).filter(Boolean).length / runs;
