// The names of time zones. A metazone, such as America_Pacific, is what the zones that share a name have in common.
'use strict';

const { table, fill } = require('intl/data');

const [STANDARD, DAYLIGHT, GENERIC] = [0, 1, 2];
const MONTH = 30.5 * 86400000;

function idOf(name) {
  const id = /^[\w/+-]+$/.test(name) ? table('all', 'zone-ids')(name.toLowerCase()) : undefined;
  return id === 'Etc/UTC' || id === 'Etc/GMT' ? 'UTC' : id;
}

function canonical(name) {
  const id = idOf(name);
  if (!id) throw new RangeError(`Invalid time zone specified: ${name}`);
  return id;
}

// For a value of TZ. It is undefined for a POSIX rule, or a name that is not known.
const idOfLocal = (tz) => (tz === 'UTC' ? tz : idOf(tz.replace(/^:/, '')));

function offsetName(names, offset, isLong) {
  const size = Math.abs(offset);
  const [hours, minutes, seconds] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  const [, sign, separator] = /^(.*?)H+(.*)mm/.exec(names('hourFormat').split(';')[+(offset < 0)]);
  const two = (number) => `${number}`.padStart(2, '0');
  const rest = (isLong || minutes || seconds ? separator + two(minutes) : '') + (seconds ? separator + two(seconds) : '');
  return fill(names('gmtFormat'), sign + (isLong ? two(hours) : hours) + rest);
}

const nearbyStates = (zone, time) => [-6, -4, -2, 2, 4, 6].map((months) => native.zoneAt(zone, time + months * MONTH));

// IANA calls Ireland's winter its daylight time, and CLDR its summer.
function isDaylight(zone, { time, state }) {
  if (zone !== 'Europe/Dublin') return state & 1;
  return +(state >> 1 > 0 && nearbyStates(zone, time).some((other) => other >> 1 === 0));
}

// Returns undefined if the locale has none.
function findName(locale, zone, at, isLong, isGeneric) {
  const names = table(locale.id, 'zone-names');
  const zones = table('all', 'zones');
  const id = zone === 'UTC' ? 'Etc/UTC' : zone;
  const [country, isCountry, history] = zones(id);
  const minute = at.time / 60000;
  const metazone = history.find(([, from, to]) => minute >= from && minute < (to ?? Infinity))?.[0];
  const named = (key, kind) => (key && names(key)?.[+!isLong]?.split('|')[kind]) || undefined;
  const kind = isDaylight(zone, at) ? DAYLIGHT : STANDARD;
  if (!isGeneric) return named(id, kind) ?? named(metazone, kind);

  const city = () => names(id)?.[2] ?? id.split('/').pop().replaceAll('_', ' ');
  const countryName = () => table(locale.id, 'regions')(country) ?? country;
  const generic = named(metazone, GENERIC);
  const isSteady = metazone && kind === STANDARD && !nearbyStates(zone, at.time).some((state) => state & 1);
  const standard = isSteady && (named(id, STANDARD) ?? named(metazone, STANDARD));
  const own = named(id, GENERIC) ?? (standard !== generic && standard);
  if (own) return own;
  if (!generic) return country ? fill(names('regionFormat'), isCountry ? countryName() : city()) : undefined;
  const typicalOf = (region) => zones(metazone)[region] ?? zones(metazone)['001'];
  if (native.zoneAt(typicalOf(locale.region), at.time) === at.state) return generic;
  return fill(names('fallbackFormat'), typicalOf(country) === id ? countryName() : city(), generic);
}

// `run` is z, v or O, once or four times. `at` has the time and what native.zoneAt() says of it.
function nameOf(locale, zone, at, run) {
  const isLong = run.length === 4;
  const id = run[0] !== 'O' && idOfLocal(zone);
  return (id && findName(locale, id, at, isLong, run[0] === 'v')) || offsetName(table(locale.id, 'zone-names'), at.state >> 1, isLong);
}

// For Date's toString(), which uses today's names for any time.
function addLocalName(text, date) {
  const zone = native.timeZone();
  const state = native.zoneAt(zone, Date.prototype.getTime.call(date));
  return `${text} (${nameOf({ id: 'en' }, zone, { time: Date.now(), state }, 'zzzz')})`;
}

module.exports = { canonical, idOfLocal, nameOf, addLocalName };
