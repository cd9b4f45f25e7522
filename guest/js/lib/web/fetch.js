// fetch(), as a call of the tool http.request. It passes the gate like any other, and so adds no authority.
'use strict';

const { Request, received, takeContent } = require('web/messages');

const TOOL = 'http.request';

const failure = (reason, code, options) => Object.assign(new TypeError(`fetch failed: ${reason}`, options), { code });

function readDataUrl(url) {
  const [, type, isBase64, data] = /^data:(.*?)(;base64)?,(.*)$/is.exec(url) ?? [];
  if (data === undefined) throw failure('this data: URL has no comma', 'ERR_INVALID_URL');
  const bytes = require('io').toBytes(unescape(data.replace(/%u/g, '%25u')), isBase64 ? 'base64' : 'latin1');
  return { status: 200, status_text: 'OK', headers: { 'content-type': type || 'text/plain;charset=US-ASCII' }, body: bytes };
}

async function send(request, url, auth) {
  if (!native.toolInfo(TOOL)) {
    throw failure(`no network was granted, so ${url} cannot be reached; listTools() shows what was`, 'ERR_NOT_AVAILABLE');
  }
  const args = { method: request.method, url, headers: Object.fromEntries(request.headers) };
  const body = await takeContent(request);
  if (body !== null) args.body = body;
  if (request.redirect !== 'follow') args.redirect = request.redirect;
  if (auth !== undefined) args.auth = auth;
  try {
    return await native.callTool(TOOL, args);
  } catch (cause) {
    throw failure(cause.message, cause.code, { cause });
  }
}

function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

module.exports = async function fetch(input, init) {
  const request = new Request(input, init);
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
  signal?.throwIfAborted();
  const url = request.url.replace(/#.*/s, '');
  const sent = url.startsWith('data:') ? Promise.resolve(readDataUrl(url)) : send(request, url, init?.auth);
  const reply = await (signal ? unlessAborted(sent, signal) : sent);
  const body = reply?.body ?? null;
  if (!Number.isInteger(reply?.status) || !(body === null || typeof body === 'string' || body instanceof Uint8Array)) {
    throw failure(`${TOOL} must give a status, and a body of text or bytes`, 'failed');
  }
  const headers = Object.entries(reply.headers ?? {}).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const fields = { status: reply.status, statusText: reply.status_text ?? '', type: 'basic', url: reply.url ?? url };
  return received(request.method === 'HEAD' ? null : body, headers, { ...fields, redirected: fields.url !== url });
};
