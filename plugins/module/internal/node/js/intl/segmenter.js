// Intl.Segmenter, for the characters that a reader sees and for words that spaces or punctuation divide.

const { listOf, option } = require("./locales.js");

const extend = String.raw`[\p{M}\p{Emoji_Modifier}\u200c\u{e0020}-\u{e007f}]`;
const grapheme = String.raw`\r\n|\p{Cc}|(?:\p{RI}{2}|\p{ExtPict}(?:${extend}*\u200d\p{ExtPict})*|[^])(?:${extend}|\u200d)*`;
const word = String.raw`(?<word>(?:[\p{L}\p{N}\p{M}_]|(?<=\p{L})['’.:](?=\p{L})|(?<=\p{N})[.,'’](?=\p{N}))+)| +|${grapheme}`;

module.exports = class Segmenter {
  #options;
  #pattern;

  constructor(locales, options) {
    const granularity = option(options, "granularity", ["grapheme", "word"], "grapheme");
    this.#options = { locale: listOf(locales)[0] ?? "en-US", granularity };
    this.#pattern = new RegExp(granularity === "word" ? word : grapheme, "gu");
  }

  segment(input) {
    const pattern = this.#pattern;
    input = `${input}`;
    return {
      *[Symbol.iterator]() {
        for (const { 0: segment, index, groups } of input.matchAll(pattern)) {
          yield { segment, index, input, ...(groups && { isWordLike: groups.word !== undefined }) };
        }
      },
      containing(position = 0) {
        return [...this].find(({ segment, index }) => position >= index && position < index + segment.length);
      },
    };
  }

  resolvedOptions() {
    return { ...this.#options };
  }
};
