// atob and btoa, with Node's messages.
'use strict';

const reworded = (convert, name) => ({
  [name](text) {
    try {
      return convert(text);
    } catch (error) {
      if (error.name !== 'InvalidCharacterError') throw error;
      const isOnlyCut = name === 'atob' && /^[A-Za-z0-9+/\s]*$/.test(text);
      throw new DOMException(isOnlyCut ? 'The string to be decoded is not correctly encoded.' : 'Invalid character', error.name);
    }
  },
})[name];

for (const name in native.base64) exports[name] = reworded(native.base64[name], name);
