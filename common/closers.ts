/** Closes what a command has opened, last first. One failure does not keep the rest open. */
export class Closers {
  readonly #stack: (() => unknown)[] = [];

  defer(close: () => unknown): void {
    this.#stack.push(close);
  }

  own<T extends { close(): unknown }>(resource: T): T {
    this.defer(() => resource.close());
    return resource;
  }

  async close(): Promise<void> {
    const close = this.#stack.pop();
    if (!close) return;
    try {
      await close();
    } finally {
      await this.close();
    }
  }
}

/** Runs a start that opens several things. If it fails, those that it had opened are closed. */
export async function closedOnFailure<T>(start: (closers: Closers) => Promise<T>): Promise<T> {
  const closers = new Closers();
  try {
    return await start(closers);
  } catch (error) {
    await closers.close();
    throw error;
  }
}
