/** Like `Promise.all`, but it fails only once all have ended, so that none outlives what its caller then closes. */
export const allEnded = <T>(work: Promise<T>[]) => Promise.allSettled(work).then(() => Promise.all(work));
