// usage: generate.js TOPIC COUNT. Prints seeded calls of Intl, each with its result, in Node and in Nacre alike.
'use strict';

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (items) => items[Math.floor(random() * items.length)];
const words = (text) => text.split(' ');
const repeat = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
// Each option is there with the given chance.
const some = (chance, choices) =>
  Object.fromEntries(Object.entries(choices).flatMap(([name, values]) => (random() < chance ? [[name, pick(values)]] : [])));

const LOCALES = words('en-US en-US en en-GB en-CA en-IN en-AU de de-DE fr es pt-BR ja sv-SE');
const WIDTHS = words('long short narrow');
const DIGITS = words('numeric 2-digit');
const STYLES = words('full long medium short');
const ZONES = words(
  'UTC America/New_York America/Los_Angeles america/phoenix Europe/London Europe/Dublin Europe/Berlin Asia/Tokyo ' +
    'Asia/Kolkata Australia/Sydney America/Sao_Paulo Etc/GMT+5 US/Central Asia/Kathmandu Africa/Lagos Pacific/Honolulu',
);
const UNITS = [...Intl.supportedValuesOf('unit'), ...words('kilometer-per-hour byte-per-second gram-per-acre percent')];
const NUMBERS = [0, -0, 1, -1, 2, 0.5, 1.005, 2.5, 999.9995, 1000, 999999, 1e6, 1e21, 1.5e-7, NaN, Infinity, '12345678901234567890.125'];

const number = () => (random() < 0.4 ? pick(NUMBERS) : +((random() - 0.2) * 10 ** Math.floor(random() * 14 - 2)).toPrecision(pick([2, 9])));
const time = () => Date.UTC(pick([1975, 2001, 2023, 2024, 2024]), pick([0, 2, 6, 8, 11]), pick([1, 9, 28]), pick([0, 7, 12, 19, 22]), pick([0, 5, 45]), pick([0, 9]), pick([0, 78]));

const numberOptions = () => ({
  ...pick([
    {},
    { style: 'percent' },
    { style: 'unit', unit: pick(UNITS), unitDisplay: pick(WIDTHS) },
    {
      style: 'currency',
      currency: pick(words('USD USD EUR GBP JPY INR BRL CHF SEK KWD cad XYZ')),
      ...some(0.4, { currencyDisplay: words('code name narrowSymbol'), currencySign: ['accounting'] }),
    },
  ]),
  ...some(0.35, { notation: words('compact compact compact scientific engineering'), compactDisplay: ['long'] }),
  ...some(0.2, { minimumFractionDigits: [0, 1, 2], maximumFractionDigits: [0, 1, 2, 4], signDisplay: words('always never exceptZero negative') }),
  ...some(0.08, {
    minimumIntegerDigits: [2, 5],
    minimumSignificantDigits: [1, 3],
    maximumSignificantDigits: [2, 3, 5],
    useGrouping: [false, true, 'min2'],
    roundingMode: words('ceil floor expand trunc halfCeil halfFloor halfTrunc halfEven'),
    roundingPriority: words('morePrecision lessPrecision'),
    trailingZeroDisplay: ['stripIfInteger'],
  }),
  ...(random() < 0.04 && { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingIncrement: pick([5, 25, 1000]) }),
});

const dateOptions = () => ({
  ...(random() < 0.25
    ? some(0.7, { dateStyle: STYLES, timeStyle: STYLES })
    : {
        ...some(pick([0, 0.5, 0.9]), { weekday: WIDTHS, year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS }),
        ...some(pick([0, 0.5, 0.9]), { hour: DIGITS, minute: DIGITS, second: DIGITS }),
        ...some(0.06, { era: WIDTHS, dayPeriod: WIDTHS, fractionalSecondDigits: [1, 3] }),
        ...some(0.2, { timeZoneName: words('short long short long shortOffset longOffset shortGeneric longGeneric') }),
      }),
  ...some(0.15, { hour12: [true, false], hourCycle: words('h11 h12 h23 h24') }),
  ...some(0.5, { timeZone: ZONES }),
});

const letters = (alphabet, most) => repeat(most, () => pick([...alphabet])).join('');
const call = (name, options, method, ...args) => [`${name} ${method}`, pick(LOCALES), options, ...args];

// Each gives [constructor and method, locale, options, ...arguments].
const TOPICS = {
  numbers: () => call('NumberFormat', numberOptions(), pick(words('format format format formatToParts resolvedOptions')), number()),
  'number-ranges': () => call('NumberFormat', numberOptions(), pick(words('formatRange formatRangeToParts')), ...pick([[3, 5], [1, 1], [1200, 5400], [number(), number()]])),
  dates: () => call('DateTimeFormat', dateOptions(), pick(words('format format format formatToParts resolvedOptions')), time()),
  'date-methods': () => call('Date', dateOptions(), pick(words('toLocaleString toLocaleDateString toLocaleTimeString')), time()),
  'date-ranges': (start = time()) =>
    call('DateTimeFormat', dateOptions(), pick(words('formatRange formatRangeToParts')), start, start + pick([0, 2e3, 6e5, 8e6, 4e7, 2e8, 4e9, 4e10])),
  zones: () => call('DateTimeFormat', { timeZone: pick(ZONES), timeZoneName: pick(words('short long shortGeneric longGeneric')) }, 'format', time()),
  collation: (alphabet = pick(['aAbB', 'aAäÄåeéEnñoöøsßuüvwyz', 'a0019 .-_', 'aA $+/(~éœǽıİ😀€', 'аеёийЯαΩ가각a', 'あアかがカー漢字亜a'])) =>
    call(
      'Collator',
      some(0.25, { sensitivity: words('base accent case'), numeric: [true], caseFirst: words('upper lower'), ignorePunctuation: [true] }),
      'sort',
      repeat(8, () => letters(alphabet, 4)),
    ),
  plurals: () =>
    call('PluralRules', some(0.4, { type: ['ordinal'], minimumFractionDigits: [1] }), pick(words('select select select resolvedOptions')), pick([0, 1, 2, 3, 11, 21, 22, 103, 1.5, 1e6, -1])),
  'relative-times': () =>
    call('RelativeTimeFormat', some(0.6, { style: WIDTHS, numeric: ['auto'] }), pick(words('format formatToParts')), pick([-2, -1, -0, 0, 1, 2, 1.5, -1234.5678]), pick(words('year quarters month week days hour minute second'))),
  lists: () => call('ListFormat', some(0.6, { style: WIDTHS, type: words('disjunction unit') }), pick(words('format formatToParts')), repeat(4, () => pick(words('a Iris hielo ocho 11')))),
  names: ([type, codes] = pick([['region', 'US GB DE HK 419 QQ'], ['language', 'en en-US fr-CA pt-BR zh-Hant de-IT sr-Latn-RS qq'], ['currency', 'USD eur JPY CHF XYZ'], ['script', 'Latn Hans']])) =>
    call('DisplayNames', { type, ...some(0.3, { style: WIDTHS, fallback: ['none'], languageDisplay: ['standard'] }) }, 'of', pick(words(codes))),
  segments: () =>
    call('Segmenter', { granularity: pick(words('grapheme word sentence')) }, 'segment', repeat(9, () => pick(['Hi', 'you', ' ', ' ', '. ', '.', '?', ',', '3', "'", '_', '-', '"', '\r\n', 'é', '👩‍👩‍👧', '🇸🇪', '👍🏽'])).join('')),
};

function run([what, locale, options, ...args]) {
  const [name, method] = words(what);
  if (name === 'Date') return new Date(args[0])[method](locale, options);
  const made = new Intl[name](locale, options);
  if (method === 'sort') return args[0].toSorted(made.compare).map((text, i, all) => (i && !made.compare(all[i - 1], text) ? `=${text}` : text));
  if (method === 'segment') return Array.from(made.segment(args[0]), ({ segment, isWordLike }) => (isWordLike ? [segment] : segment));
  const result = made[method](...args);
  return Array.isArray(result) ? result.map((part) => Object.values(part).join(':')) : result;
}

const [topic, count] = process.argv.slice(2);
for (let i = 0; i < count; i++) {
  const made = TOPICS[topic]();
  let result;
  try {
    result = JSON.stringify(run(made));
  } catch (error) {
    result = `${error}`;
  }
  console.log(`${JSON.stringify(made, (key, value) => (typeof value === 'number' && !Number.isFinite(value) ? `${value}` : value))}\t${result}`);
}
