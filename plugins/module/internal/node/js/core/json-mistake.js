// Says what is wrong with some JSON in V8's words, which tell where.

const space = /[ \t\n\r]*/y;
// eslint-disable-next-line no-control-regex
const plainCharacters = /[^"\\\0-\x1f]*/y;

/** Each method returns the first mistake that it meets, if any. */
class Reader {
  at = 0;

  constructor(text) {
    this.text = text;
  }

  /** @param {RegExp} pattern It must be sticky. */
  skip(pattern) {
    pattern.lastIndex = this.at;
    const matched = pattern.test(this.text);
    if (matched) this.at = pattern.lastIndex;
    return matched;
  }

  take(character) {
    this.skip(space);
    return this.text[this.at] === character && ++this.at;
  }

  here(problem) {
    return `${problem} in JSON at position ${this.at}`;
  }

  unexpected() {
    const { text, at } = this;
    if (at >= text.length) return "Unexpected end of JSON input";
    if (["undefined", "NaN", "Infinity", "[object Object]"].includes(text)) return `"${text}" is not valid JSON`;
    const [start, end] = text.length > 20 ? [at - 10, at + 10] : [-1, Infinity];
    const context = `${start >= 0 ? "..." : ""}"${text.slice(Math.max(start, 0), end)}"${end < text.length ? "..." : ""}`;
    return `Unexpected token '${text[at]}', ${context} is not valid JSON`;
  }

  string() {
    do this.skip(plainCharacters);
    while (this.skip(/\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y));
    if (this.skip(/"/y)) return undefined;
    if (this.skip(/\\u[\da-fA-F]*/y)) return this.here("Bad Unicode escape");
    if (this.skip(/\\/y)) return this.here("Bad escaped character");
    return this.here(this.at < this.text.length ? "Bad control character in string literal" : "Unterminated string");
  }

  number() {
    if (!this.skip(/0|[1-9]\d*/y)) return this.here("No number after minus sign");
    if (/\d/.test(this.text[this.at] ?? "")) return this.here("Unexpected number");
    if (this.skip(/\./y) && !this.skip(/\d+/y)) return this.here("Unterminated fractional number");
    return this.skip(/e[+-]?/iy) && !this.skip(/\d+/y) ? this.here("Exponent part is missing a number") : undefined;
  }

  array() {
    if (this.take("]")) return undefined;
    do {
      const mistake = this.value();
      if (mistake) return mistake;
    } while (this.take(","));
    return this.take("]") ? undefined : this.here("Expected ',' or ']' after array element");
  }

  object() {
    if (this.take("}")) return undefined;
    let expected = "Expected property name or '}'";
    do {
      if (!this.take('"')) return this.here(expected);
      expected = "Expected double-quoted property name";
      const mistake = this.string() ?? (this.take(":") ? this.value() : this.here("Expected ':' after property name"));
      if (mistake) return mistake;
    } while (this.take(","));
    return this.take("}") ? undefined : this.here("Expected ',' or '}' after property value");
  }

  value() {
    if (this.take("{")) return this.object();
    if (this.take("[")) return this.array();
    if (this.take('"')) return this.string();
    if (this.skip(/-|(?=\d)/y)) return this.number();
    const word = { t: "true", f: "false", n: "null" }[this.text[this.at]] ?? "?";
    for (const letter of word) {
      if (word === "?" || this.text[this.at] !== letter) return this.unexpected();
      this.at++;
    }
    return undefined;
  }
}

module.exports = function describeMistake(text) {
  const reader = new Reader(text);
  try {
    const mistake = reader.value();
    reader.skip(space);
    if (mistake || reader.at === text.length) return mistake;
  } catch {
    return "The JSON is nested too deeply";
  }
  return `Unexpected non-whitespace character after JSON at position ${reader.at}`;
};
