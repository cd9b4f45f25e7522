// util.MIMEType.
'use strict';

const TOKEN = /^[!#$%&'*+.^`|~\w-]+$/;
const PARAMETER = /;\s*([^;=]*)(?:=(?:"((?:\\.|[^"\\])*)"?[^;]*|([^;]*)))?/gs;

class MIMEParams extends Map {
  get(name) {
    return super.get(name) ?? null;
  }

  toString() {
    return [...this].map(([name, value]) => `${name}=${TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`}`).join(';');
  }
}

module.exports = class MIMEType {
  params = new MIMEParams();

  constructor(input) {
    const [, type, subtype = '', rest] = /^([^/]*)(?:\/([^;]*?)\s*(;.*)?)?$/s.exec(`${input}`.trim());
    for (const [part, text] of Object.entries({ type, subtype })) {
      if (!TOKEN.test(text)) throw require('errors').coded(TypeError, 'ERR_INVALID_MIME_SYNTAX', `The MIME syntax for a ${part} in "${input}" is invalid`);
      this[part] = text.toLowerCase();
    }
    for (const [, name, quoted, bare] of (rest ?? '').matchAll(PARAMETER)) {
      const value = quoted?.replace(/\\(.)/gs, '$1') ?? (bare?.trimEnd() || undefined);
      if (TOKEN.test(name) && value !== undefined && !this.params.has(name.toLowerCase())) this.params.set(name.toLowerCase(), value);
    }
  }

  get essence() {
    return `${this.type}/${this.subtype}`;
  }

  toString() {
    return this.params.size ? `${this.essence};${this.params}` : this.essence;
  }

  toJSON() {
    return this.toString();
  }
};
