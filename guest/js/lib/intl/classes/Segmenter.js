// The boundaries of UAX 29, with its classes of characters made from the properties that regular expressions have.
'use strict';

const { Options, absent } = require('intl/options');
const { publish } = require('intl/classes/publish');

const { raw } = String;
const EXTEND = raw`[\p{Grapheme_Extend}\p{Emoji_Modifier}]`;
const EMOJI = raw`\p{RI}\p{RI}|\p{ExtPict}(?:${EXTEND}*\u200d\p{ExtPict})*`;

function grapheme() {
  const control = raw`(?![\u200c\u200d\u{e0020}-\u{e007f}])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`;
  const hangul = raw`[\u1100-\u115f]*[\u1100-\u115f\uac00-\ud7a3][\u1160-\u11a7]*[\u11a8-\u11ff]*`;
  const consonant = raw`[\u0915-\u0939\u0958-\u095f\u0995-\u09b9\u0a95-\u0ab9\u0b15-\u0b39\u0c15-\u0c39\u0d15-\u0d3a]`;
  const conjunct = raw`${consonant}(?:${EXTEND}*[\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d]\u200d?${consonant})+`;
  return raw`\r\n|${control}|(?:${hangul}|${EMOJI}|${conjunct}|.)(?:${EXTEND}|[\p{Mc}\u200d\u0e33\u0eb3])*`;
}

function word() {
  const marks = raw`(?:(?!\u200b)[\p{M}\p{Cf}\p{Emoji_Modifier}])*`;
  const letter = raw`\p{Alphabetic}${marks}`;
  const digit = raw`\p{Nd}${marks}`;
  const run = raw`(?:${letter}(?:[.'’‘·:](?=\p{Alphabetic}))?|${digit}(?:[.,;'’](?=\p{Nd}))?|\p{Pc})+`;
  return raw`\r\n|[\n\r\v\f\x85\u2028\u2029]|(?:(?!\p{Pc}(?![\p{Alphabetic}\p{Nd}\p{Pc}]))(${run})|[ \u2000-\u2006\u3000]+|${EMOJI}|.)${marks}`;
}

function sentence() {
  const line = raw`\r\n|[\n\r\x85\u2028\u2029]`;
  const close = raw`[\p{Ps}\p{Pe}\p{Pi}\p{Pf}"']*`;
  const space = raw`[\t\p{Zs}]*`;
  const stop = raw`\p{Sentence_Terminal}`;
  // A full stop within a number or initials, or before a small letter, ends nothing; nor does any before a comma.
  const inner = raw`\.(?=\p{Nd})|(?<=[\p{Lu}\p{Ll}])\.(?=\p{Lu})|\.(?=[^\p{L}${stop}\n\r]*\p{Ll})|${stop}(?=${close}${space}[-,:;–—、，${stop}])`;
  return raw`(?:${inner}|[^${stop}\n\r\x85\u2028\u2029])*(?:${stop}${close}${space})?(?:${line})?`;
}

const SOURCES = { grapheme, word, sentence };
const patterns = {};

function* segmentsOf(granularity, input) {
  const pattern = (patterns[granularity] ??= new RegExp(SOURCES[granularity](), 'suy'));
  for (let index = 0; index < input.length; ) {
    pattern.lastIndex = index;
    const [segment, letters] = pattern.exec(input);
    yield granularity === 'word' ? { segment, index, input, isWordLike: !!letters } : { segment, index, input };
    index += segment.length;
  }
}

class Segments {
  #granularity;
  #input;

  constructor(granularity, input) {
    this.#granularity = granularity;
    this.#input = input;
  }

  containing(index) {
    index = Math.trunc(index) || 0;
    if (index >= 0) for (const found of this) if (index < found.index + found.segment.length) return found;
  }

  [Symbol.iterator]() {
    return segmentsOf(this.#granularity, this.#input);
  }
}

class Segmenter {
  #locale;
  #granularity;

  constructor(locales = undefined, given = undefined) {
    const options = new Options('Intl.Segmenter', given);
    this.#locale = options.locale(locales);
    this.#granularity = options.choice('granularity', Object.keys(SOURCES), 'grapheme');
  }

  resolvedOptions() {
    return { locale: this.#locale.tag, granularity: this.#granularity };
  }

  segment(text) {
    text = `${text}`;
    if (this.#granularity === 'word' && /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]/.test(text)) {
      throw absent('the dictionaries that find words in Chinese, Japanese, Thai, Lao, Khmer and Burmese', 'use the granularity "grapheme"');
    }
    return new Segments(this.#granularity, text);
  }
}

module.exports = publish(Segmenter);
