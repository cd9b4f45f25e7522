// Request and Response.
'use strict';

const Headers = require('web/Headers');
const io = require('io');

const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const NO_BODY = [101, 204, 205, 304];

// Returns [content, type]. The content is a string, bytes, a Blob or a ReadableStream.
function contentOf(body) {
  if (body instanceof ArrayBuffer) return [new Uint8Array(body.slice(0))];
  if (ArrayBuffer.isView(body)) return [new Uint8Array(io.toBytes(body))];
  const kind = body[Symbol.toStringTag];
  if (kind === 'URLSearchParams') return [`${body}`, 'application/x-www-form-urlencoded;charset=UTF-8'];
  if (kind === 'FormData') return contentOf(require('web/forms').encode(body));
  if (kind === 'Blob' || kind === 'File') return [body, body.type];
  if (kind === 'ReadableStream') return [body];
  return body[Symbol.asyncIterator] ? [require('node/stream/web').ReadableStream.from(body)] : [`${body}`, 'text/plain;charset=UTF-8'];
}

let takeContent; // (message) -> promise of a string, bytes or null
let copyBody; // (from, to)

class Body {
  #headers;
  #content = null;
  #isUsed = false;

  constructor(headers, body) {
    this.#headers = new Headers(headers);
    if (body === undefined || body === null) return;
    const [content, type] = contentOf(body);
    this.#content = content;
    if (type && !this.#headers.has('content-type')) this.#headers.set('content-type', type);
  }

  get headers() {
    return this.#headers;
  }

  // Streams are slow to load, so there is one only if it is asked for.
  get body() {
    if (this.#content !== null && !this.#content.getReader) {
      const blob = new (require('web/blobs').Blob)([this.#content]);
      const pull = async (controller) => {
        this.#isUsed = true;
        if (blob.size) controller.enqueue(await blob.bytes());
        controller.close();
      };
      this.#content = new (require('node/stream/web').ReadableStream)({ pull }, { highWaterMark: 0 });
    }
    return this.#content;
  }

  get bodyUsed() {
    return this.#isUsed;
  }

  #checkUnused() {
    if (this.#isUsed || this.#content?.locked) throw new TypeError('Body is unusable: Body has already been read');
  }

  async #take() {
    this.#checkUnused();
    const content = this.#content;
    this.#isUsed = content !== null;
    if (content?.getReader) return new Uint8Array(io.concat((await Array.fromAsync(content)).map((chunk) => io.toBytes(chunk, undefined, 'chunk'))));
    return content?.bytes ? content.bytes() : content;
  }

  async bytes() {
    return io.toBytes((await this.#take()) ?? '').slice();
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async text() {
    const content = (await this.#take()) ?? '';
    const text = typeof content === 'string' ? content : native.decode(content);
    return text[0] === '\ufeff' ? text.slice(1) : text;
  }

  async json() {
    return JSON.parse(await this.text());
  }

  async blob() {
    return new (require('web/blobs').Blob)([await this.bytes()], { type: this.#headers.get('content-type') ?? '' });
  }

  async formData() {
    return require('web/forms').decode(await this.bytes(), this.#headers.get('content-type'));
  }

  static {
    takeContent = (message) => message.#take();
    copyBody = (from, to) => {
      from.#checkUnused();
      [from.#content, to.#content] = from.#content?.getReader ? from.#content.tee() : [from.#content, from.#content];
      return to;
    };
  }
}

function defineFields(Class, fieldsOf, names) {
  for (const name of names) {
    Object.defineProperty(Class.prototype, name, { get() { return fieldsOf(this)[name]; }, configurable: true });
  }
  native.define(Class.prototype, Symbol.toStringTag, Class.name);
  native.define(Class.prototype, INSPECT, function (depth, options, inspect) {
    return `${Class.name} ${inspect(Object.fromEntries([...names, 'headers', 'bodyUsed'].map((name) => [name, this[name]])), options)}`;
  });
}

function parseUrl(input) {
  try {
    return new (require('web/URL'))(input).href;
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
}

const REQUEST_DEFAULTS = { method: 'GET', redirect: 'follow', mode: 'cors', credentials: 'same-origin', cache: 'default', signal: undefined };

class Request extends Body {
  #fields = {};

  constructor(input, init) {
    const original = input instanceof Request ? input : undefined;
    super(init?.headers ?? original?.headers, init?.body);
    const fields = this.#fields;
    for (const name in REQUEST_DEFAULTS) fields[name] = init?.[name] ?? original?.#fields[name] ?? REQUEST_DEFAULTS[name];
    fields.url = original?.url ?? parseUrl(input);
    if (!/^[!#$%&'*+.^`|~\w-]+$/.test(fields.method)) throw new TypeError(`'${fields.method}' is not a valid HTTP method.`);
    if (/^(delete|get|head|options|patch|post|put)$/i.test(fields.method)) fields.method = fields.method.toUpperCase();
    if ((init?.body ?? null) === null) {
      if (original) copyBody(original, this);
    } else if (fields.method === 'GET' || fields.method === 'HEAD') {
      throw new TypeError('Request with GET/HEAD method cannot have body.');
    }
  }

  get signal() {
    return (this.#fields.signal ??= new (require('web/events').AbortController)().signal);
  }

  clone() {
    return new Request(this);
  }

  static {
    defineFields(this, (request) => request.#fields, ['method', 'url', 'redirect', 'mode', 'credentials', 'cache']);
  }
}

let received; // (body, headers, fields) -> Response

class Response extends Body {
  #fields;

  constructor(body, init) {
    const { status = 200, statusText = '', headers } = init ?? {};
    if (!(status >= 200 && status <= 599)) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    if ((body ?? null) !== null && NO_BODY.includes(+status)) throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    super(headers, body);
    this.#fields = { status: Math.trunc(status), statusText: `${statusText}`, ok: status < 300, redirected: false, type: 'default', url: '' };
  }

  clone() {
    return copyBody(this, received(null, this.headers, this.#fields));
  }

  static json(value, init) {
    const [text, headers] = [JSON.stringify(value), new Headers(init?.headers)];
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(text, { ...init, headers });
  }

  static redirect(url, status = 302) {
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location: parseUrl(url) } });
  }

  static error() {
    return received(null, {}, { status: 0, type: 'error' });
  }

  static {
    defineFields(this, (response) => response.#fields, ['status', 'statusText', 'ok', 'redirected', 'type', 'url']);
    received = (body, headers, fields) => {
      const response = new Response(NO_BODY.includes(fields.status) ? null : body, { headers });
      if (!new Headers(headers).has('content-type')) response.headers.delete('content-type');
      Object.assign(response.#fields, fields, { ok: fields.status >= 200 && fields.status < 300 });
      return response;
    };
  }
}

module.exports = { Request, Response, takeContent, received };
