const [COMMA, POINT, ZERO] = [44, 46, 48];

/** Reads comma-separated fields in turn. A beacon holds dozens, so few of them are made into strings. */
export class CommaLine {
  readonly #line: string;
  #at = 0;

  constructor(line: string) {
    this.#line = line;
  }

  /** Empty past the end. */
  text(): string {
    const start = this.#at;
    this.#at = this.#line.indexOf(",", start) + 1 || this.#line.length + 1;
    return this.#line.slice(start, this.#at - 1);
  }

  /** Moves on only if the field is this word. */
  takes(word: string): boolean {
    const end = this.#at + word.length;
    const isWord = this.#endsAt(end) && this.#line.startsWith(word, this.#at);
    if (isWord) this.#at = end + 1;
    return isWord;
  }

  /** Null for anything but "true" and "false". */
  flag(): boolean | null {
    return this.takes("false") ? false : this.takes("true") ? true : this.#skip();
  }

  /** Null for anything but digits, with or without a decimal point, up to `max`. */
  number(max = Number.MAX_SAFE_INTEGER): number | null {
    let digits = 0;
    let scale = 0;
    let at = this.#at;
    for (; !this.#endsAt(at); at++) {
      const code = this.#line.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) {
        digits = digits * 10 + code - ZERO;
        scale *= 10;
      } else if (code === POINT && scale === 0 && at > this.#at) scale = 1;
      else return this.#skip();
    }
    const value = at > this.#at ? digits / (scale || 1) : Number.NaN;
    this.#at = at + 1;
    return value <= max ? value : null;
  }

  #endsAt(at: number): boolean {
    return at >= this.#line.length || this.#line.charCodeAt(at) === COMMA;
  }

  #skip(): null {
    this.text();
    return null;
  }
}
