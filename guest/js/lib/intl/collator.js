// The options of a comparison, which guest/intl/collate.c carries out.
'use strict';

const { Options, absent, tagWith } = require('intl/options');

const [ACCENTS, VARIANTS, CASE, UPPER_FIRST, NUMERIC, NO_PUNCTUATION, TAILORING] = [1, 2, 4, 8, 16, 32, 64];
const SENSITIVITIES = { base: 0, accent: ACCENTS, case: CASE, variant: ACCENTS | VARIANTS };
const TAILORINGS = ['es', 'sv', 'ja', 'phonebk'];
// Other values do not apply to a language, and the standard ignores them.
const OTHER_COLLATIONS = { es: 'trad', sv: 'trad', ja: 'unihan' };

// The mark for a long vowel sorts as that vowel.
const VOWELS = { ァ: 'アカサタナハマヤラワァャヮ', ィ: 'イキシチニヒミリヰィ', ゥ: 'ウクスツヌフムユルゥッュ', ェ: 'エケセテネヘメレヱェ', ォ: 'オコソトノホモヨロヲォョ' };
const spellVowels = (text) =>
  `${text}`.replace(/([ぁ-ヺ])ー/g, (both, kana) => {
    const code = kana.normalize('NFD').charCodeAt(0);
    const plain = String.fromCharCode(code < 0x30a0 ? code + 0x60 : code);
    return kana + (Object.keys(VOWELS).find((vowel) => VOWELS[vowel].includes(plain)) ?? 'ー');
  });

// Returns {compare, resolved}.
exports.newCollator = (owner, locales, given) => {
  const options = new Options(owner, given);
  const usage = options.choice('usage', ['sort', 'search'], 'sort');
  const locale = options.locale(locales);
  const { language, keywords } = locale;
  let collation = options.choice('collation') ?? keywords.co;
  if (collation && ['emoji', 'eor', OTHER_COLLATIONS[language]].includes(collation)) throw absent(`the collation "${collation}"`, 'leave it out');
  if (collation !== 'phonebk' || language !== 'de' || usage === 'search') collation = 'default';
  const numeric = options.flag('numeric') ?? keywords.kn === 'true';
  const caseFirst = options.choice('caseFirst', ['upper', 'lower', 'false'], keywords.kf === 'upper' || keywords.kf === 'lower' ? keywords.kf : 'false');
  const sensitivity = options.choice('sensitivity', ['base', 'accent', 'case', 'variant'], 'variant');
  const ignorePunctuation = options.flag('ignorePunctuation') ?? false;

  const tailoring = TAILORINGS.indexOf(collation === 'phonebk' || (language === 'de' && usage === 'search') ? 'phonebk' : language) + 1;
  const compare = native.collator(
    SENSITIVITIES[sensitivity] | (caseFirst === 'upper' && UPPER_FIRST) | (numeric && NUMERIC) | (ignorePunctuation && NO_PUNCTUATION) | (tailoring * TAILORING),
  );
  const tag = tagWith(locale, { co: collation, kf: caseFirst, kn: `${numeric}` });
  return {
    compare: language === 'ja' ? (a, b) => compare(spellVowels(a), spellVowels(b)) : compare,
    resolved: { locale: tag, usage, sensitivity, ignorePunctuation, collation, numeric, caseFirst },
  };
};
