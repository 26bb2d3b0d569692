/** Gathers pieces, and joins them only once enough have come, so that dripped bytes cost linear time. */
export class ByteQueue {
  #pieces: Buffer[] = [];
  #size = 0;

  push(bytes: Buffer): void {
    this.#pieces.push(bytes);
    this.#size += bytes.length;
  }

  /** At least the first `count` bytes, if they have come. */
  peek(count: number): Buffer | undefined {
    if (this.#size < count) return undefined;
    if ((this.#pieces[0]?.length ?? 0) < count) this.#pieces = [Buffer.concat(this.#pieces)];
    return this.#pieces[0];
  }

  take(count: number): Buffer | undefined {
    const first = this.peek(count);
    if (!first) return undefined;
    if (first.length === count) this.#pieces.shift();
    else this.#pieces[0] = first.subarray(count);
    this.#size -= count;
    return first.subarray(0, count);
  }
}
